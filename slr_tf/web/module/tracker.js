// Landmarks from a camera or a video, by MediaPipe's HolisticLandmarker.

import { toFrame } from "./frames.js";
import { addressOf, download } from "./loading.js";

// In seconds. A video file of more than 30 frames a second is thinned out.
const SHORTEST_STEP = 1 / 36;
// Long enough for MediaPipe's smoothing to forget the video before.
const NEW_VIDEO_STEP = 10;
// A file plays at the tracker's pace. At full speed, a busy device would pass several frames before it could pause.
const FIRST_SPEED = 1 / 4;
const LEAST_SPEED = 1 / 16;

export class Tracker {
  #worker;

  static async load({ vision = addressOf("@mediapipe/tasks-vision"), model = addressOf("tracker"), delegate } = {}) {
    const bundle = await (await download(model)).arrayBuffer();
    const tracker = new Tracker();
    try {
      await tracker.#ask(
        { vision: new URL(vision.replace(/\/?$/, "/"), location).href, model: bundle, delegate },
        bundle,
      );
    } catch (error) {
      tracker.close();
      throw error;
    }
    return tracker;
  }

  constructor() {
    // A worker that starts from a blob is bound by the page's Content-Security-Policy, and may come from another host.
    const script = `importScripts(${JSON.stringify(new URL("tracker_worker.js", import.meta.url))})`;
    this.#worker = new Worker(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
  }

  async *follow(video, { signal } = {}) {
    const isLive = Boolean(video.srcObject);
    const finished = new AbortController();
    let hasEnded = video.ended;
    let newest; // the time of a picture that has not been tracked
    let previous = -Infinity;
    let wake = () => {};
    const onPicture = (_, { mediaTime }) => {
      if (finished.signal.aborted) return;
      video.requestVideoFrameCallback(onPicture);
      if (!isLive && mediaTime - previous < SHORTEST_STEP) return;
      if (!isLive) video.pause();
      newest = mediaTime;
      wake();
    };
    // A pause that interrupts this is no fault, and a real one sets `video.error`.
    const play = () => video.paused && !video.ended && video.play().catch(() => {});
    const onEnd = () => {
      hasEnded = true;
      wake();
    };
    const endings = [
      [video, "ended"],
      [video, "error"],
      [signal, "abort"],
      [video.srcObject?.getVideoTracks()[0], "ended"],
    ];
    for (const [target, event] of endings) target?.addEventListener(event, onEnd, { signal: finished.signal });
    video.requestVideoFrameCallback(onPicture);
    if (!isLive) video.playbackRate = FIRST_SPEED;
    try {
      while (!signal?.aborted) {
        if (video.error) throw new Error("the video is damaged, or in a format that this browser cannot play");
        if (newest === undefined) {
          if (hasEnded) return;
          play();
          await new Promise((resolve) => (wake = resolve));
          continue;
        }
        // Only the newest picture is taken, so a slow tracker misses some and never falls behind.
        const time = isLive ? performance.now() / 1000 : newest;
        const step = Math.min(time - previous, NEW_VIDEO_STEP);
        [previous, newest] = [time, undefined];
        const picture = await createImageBitmap(video);
        const asked = performance.now();
        if (newest === undefined && !signal?.aborted) play();
        const result = await this.#ask({ picture, step }, picture);
        if (signal?.aborted) return;
        const pace = (1000 * Math.min(step, 2 * SHORTEST_STEP)) / (performance.now() - asked);
        if (!isLive) video.playbackRate = Math.min(Math.max(pace, LEAST_SPEED), 1);
        yield { frame: toFrame(result), time };
      }
    } finally {
      finished.abort();
    }
  }

  close() {
    this.#worker.terminate();
  }

  #ask(message, transferred) {
    const { port1, port2 } = new MessageChannel();
    this.#worker.postMessage(message, [port2, transferred]);
    return new Promise((resolve, reject) => {
      this.#worker.onerror = (event) => reject(new Error(event.message ?? "the tracker could not start"));
      port1.onmessage = ({ data }) => ("error" in data ? reject(new Error(data.error)) : resolve(data.result));
    }).finally(() => port1.close());
  }
}
