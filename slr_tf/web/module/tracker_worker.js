// Runs MediaPipe away from the page's thread. The first message has its addresses, and each later one a picture.

let landmarker;
let lastTime = 0;

async function load({ vision, model, delegate }) {
  // MediaPipe reports its use to Google. This worker may fetch its own runtime, and nothing else.
  const fetchAny = self.fetch.bind(self);
  self.fetch = (address, options) =>
    String(address).startsWith(vision) ? fetchAny(address, options) : Promise.reject(new Error("not allowed"));
  importScripts(`${vision}vision_bundle.js`);
  const files = await Vision.FilesetResolver.forVisionTasks(`${vision}wasm`);
  landmarker = await Vision.HolisticLandmarker.createFromOptions(files, {
    baseOptions: { modelAssetBuffer: new Uint8Array(model), delegate: delegate ?? (hasGpu() ? "GPU" : "CPU") },
    runningMode: "VIDEO",
  });
}

/** WebGL in software is far slower than MediaPipe's own code for the CPU. */
function hasGpu() {
  const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
  if (!gl) throw new Error("MediaPipe needs WebGL 2, which this browser lacks or has turned off");
  const renderer = gl.getParameter(
    gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER,
  );
  return !/swiftshader|llvmpipe|software|basic render/i.test(renderer);
}

function track({ picture, step }) {
  try {
    // MediaPipe's time must always advance, even from one video to the next.
    return landmarker.detectForVideo(picture, (lastTime += Math.max(1, 1000 * step)));
  } finally {
    picture.close();
  }
}

self.onmessage = async ({ data, ports: [port] }) => {
  try {
    port.postMessage({ result: await (data.picture ? track(data) : load(data)) });
  } catch (error) {
    port.postMessage({ error: error?.message ?? String(error) });
  }
};
