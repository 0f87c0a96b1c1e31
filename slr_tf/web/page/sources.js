// Putting the camera or a file into a video element.

/** An error with words for the person at the page. */
export class Problem extends Error {
  constructor(title, advice) {
    super(advice);
    this.title = title;
  }
}

const OR_A_VIDEO = "You can also open a video.";
const CAMERA_PROBLEMS = {
  NotAllowedError: [
    "The camera is blocked",
    "Allow it for this page in the browser's site settings, and start it again.",
  ],
  NotFoundError: ["No camera was found", "Connect one, and start it again."],
  NotReadableError: ["The camera is busy", "Close other programs that use it, and start it again."],
};

export async function openCamera(video, signal) {
  if (!navigator.mediaDevices)
    throw new Problem("The camera needs HTTPS", `Open this page by https:// or on localhost. ${OR_A_VIDEO}`);
  const wishes = { facingMode: "user", width: { ideal: 640 }, height: { ideal: 480 }, frameRate: { ideal: 30 } };
  const camera = await navigator.mediaDevices.getUserMedia({ video: wishes }).catch((error) => {
    const [title, advice] = CAMERA_PROBLEMS[error.name] ?? ["The camera did not start", `${error.message}.`];
    throw new Problem(title, `${advice} ${OR_A_VIDEO}`);
  });
  const release = () => camera.getTracks().forEach((track) => track.stop());
  if (signal.aborted) return release();
  signal.addEventListener("abort", release);
  video.srcObject = camera;
}

export async function openFile(video, signal, file) {
  video.srcObject = null;
  const address = (video.src = URL.createObjectURL(file));
  signal.addEventListener("abort", () => URL.revokeObjectURL(address));
  await new Promise((resolve) => (video.onloadeddata = video.onerror = resolve));
  if (video.error || !video.videoWidth) {
    throw new Problem(
      "This file cannot be played",
      `${file.name} is not a video that this browser can read. Try MP4 (H.264) or WebM.`,
    );
  }
}
