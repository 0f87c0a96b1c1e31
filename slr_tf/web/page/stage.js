// The picture, and what is written over it.

import { byId, percent, setText } from "./elements.js";
import { drawSkeleton } from "./skeleton.js";

const CAPTION_MILLISECONDS = 4000;
const RATE_SECONDS = 3;
const FEWEST_FRAMES_A_SECOND = 5;
const DOUBTS = {
  "no hands": "No hand was seen",
  "too few frames": "The hand was seen too briefly",
  "not a known sign": "Not a known sign",
  "no characters": "Nothing was recognised",
};

export const video = byId("video");
const [notice, status, caption, skeleton] = ["notice", "status", "caption", "skeleton"].map(byId);
let captionTimer;

/** Covers the picture. */
export function showNotice(title, text, isProblem = false) {
  notice.hidden = false;
  notice.classList.toggle("problem", isProblem);
  notice.firstElementChild.textContent = title;
  notice.lastElementChild.textContent = text;
  caption.hidden = byId("progress").hidden = true;
  byId("rate").textContent = "";
  showStatus("");
}

export function showFrame(frame) {
  notice.hidden = true;
  byId("stage").classList.toggle("mirrored", Boolean(video.srcObject));
  const size = { width: video.videoWidth, height: video.videoHeight };
  if (skeleton.width !== size.width || skeleton.height !== size.height) Object.assign(skeleton, size);
  drawSkeleton(skeleton, frame);
  const hasLength = Number.isFinite(video.duration) && video.duration > 0;
  Object.assign(byId("progress"), { hidden: !hasLength, value: hasLength ? video.currentTime / video.duration : 0 });
}

/** Returns a function to call with the time of each tracked frame. */
export function rateDisplay() {
  const recent = [];
  return (time) => {
    recent.push(time);
    while (recent.length > 2 && recent[0] < time - RATE_SECONDS) recent.shift();
    if (recent.length < 2) return;
    const rate = (recent.length - 1) / (time - recent[0]);
    const warning = rate < FEWEST_FRAMES_A_SECOND ? ", too few for quick signs" : "";
    setText(byId("rate"), `${rate.toFixed(rate < 2 ? 1 : 0)} frames a second${warning}`);
  };
}

/** `tone` is "warning", "recording" or nothing. */
export function showStatus(text, tone, countdown = "") {
  setText(status, text);
  setText(byId("countdown"), String(countdown));
  if (tone) status.dataset.tone = tone;
  else delete status.dataset.tone;
}

export function showAnswer({ answer, confidence, doubt }) {
  if (doubt in DOUBTS) showCaption(DOUBTS[doubt]);
  else showCaption(doubt ? `Unsure: ${answer}?` : answer, percent(confidence), !doubt);
}

/** For a few seconds, at the foot of the picture. */
export function showCaption(text, detail = "", isAnswer = false) {
  caption.firstElementChild.textContent = text;
  caption.lastElementChild.textContent = detail;
  caption.classList.toggle("remark", !isAnswer);
  caption.hidden = false;
  clearTimeout(captionTimer);
  captionTimer = setTimeout(() => (caption.hidden = true), CAPTION_MILLISECONDS);
}
