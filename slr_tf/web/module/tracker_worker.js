// Runs MediaPipe away from the page's thread. The first message has its addresses, and each later one a picture.

let start;
let landmarker;
let isOnGpu;
let lastTime = 0;

async function load({ vision, model, delegate }) {
  // MediaPipe reports its use to Google. This worker may fetch its own runtime, and nothing else.
  const fetchAny = self.fetch.bind(self);
  self.fetch = (address, options) =>
    String(address).startsWith(vision) ? fetchAny(address, options) : Promise.reject(new Error("not allowed"));
  importScripts(`${vision}vision_bundle.js`);
  const files = await Vision.FilesetResolver.forVisionTasks(`${vision}wasm`);
  start = async (delegate) => {
    isOnGpu = delegate === "GPU";
    const baseOptions = { modelAssetBuffer: new Uint8Array(model), delegate };
    landmarker = await Vision.HolisticLandmarker.createFromOptions(files, { baseOptions, runningMode: "VIDEO" });
  };
  await start(delegate ?? (hasGpu() ? "GPU" : "CPU")).catch(retreatToCpu);
}

/** A GPU may lack an operator or lose its context, which shows only once the model runs. */
async function retreatToCpu(error) {
  if (!isOnGpu) throw error;
  console.warn("MediaPipe failed on the GPU, and goes on with the CPU.", error);
  await start("CPU");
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

async function track({ picture, step }) {
  // MediaPipe's time must always advance, even from one video to the next.
  lastTime += Math.max(1, 1000 * step);
  try {
    return landmarker.detectForVideo(picture, lastTime);
  } catch (error) {
    await retreatToCpu(error);
    return landmarker.detectForVideo(picture, lastTime);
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
