// Sign recognition in the browser. index.d.ts describes what this exports.

export { Activity } from "./activity.js";
export { toFrame } from "./frames.js";
export { Recognizer } from "./recognizer.js";
export { Stream } from "./stream.js";
export { teach } from "./teaching.js";
export { Tracker } from "./tracker.js";
