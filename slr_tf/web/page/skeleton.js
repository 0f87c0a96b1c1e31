// Drawing tracked points as a stick figure.

import { landmarks } from "../slr_tf/constants.js";

const { BONES, PARTS } = landmarks;
const COLOURS = { face: "#ffffffb0", pose: "#ffffffb0", left_hand: "#ffd166", right_hand: "#5fe8d5" };
const partOf = (point) => Object.keys(PARTS).find((part) => point >= PARTS[part][0] && point < PARTS[part][1]);
const BONES_BY_PART = Object.groupBy(BONES, ([first]) => partOf(first));

/** `place` turns a point's x and y into pixels. By default the frame fills the canvas. */
export function drawSkeleton(canvas, frame, place = (x, y) => [x * canvas.width, y * canvas.height]) {
  const context = canvas.getContext("2d");
  const thickness = Math.max(2, Math.min(canvas.width, canvas.height) / 170);
  context.clearRect(0, 0, canvas.width, canvas.height);
  context.lineCap = "round";
  for (const [part, colour] of Object.entries(COLOURS)) {
    context.beginPath();
    for (const bone of BONES_BY_PART[part]) {
      const [from, to] = bone.map((point) => place(frame[3 * point], frame[3 * point + 1]));
      if (Number.isNaN(from[0] + to[0])) continue;
      context.moveTo(...from);
      context.lineTo(...to);
    }
    // The dark edge keeps it visible against a bright wall.
    for (const [style, width] of [
      ["#0006", 1.8],
      [colour, 1],
    ]) {
      Object.assign(context, { strokeStyle: style, lineWidth: width * thickness * (part === "face" ? 0.4 : 1) });
      context.stroke();
    }
  }
}

/** One frame of a take in a square canvas, mirrored as the signer saw it, and as large as the whole take allows. */
export function takePainter(canvas, { frames, aspect }) {
  const [xs, ys] = [[], []];
  for (const frame of frames) {
    for (const [, point] of BONES) {
      const [x, y] = frame.subarray(3 * point);
      if (!(x >= 0 && x <= 1 && y >= 0 && y <= 1)) continue;
      xs.push(x * aspect);
      ys.push(y);
    }
  }
  const [[left, right], [top, bottom]] = [xs, ys].map((values) => [Math.min(...values), Math.max(...values)]);
  const scale = (0.88 * canvas.width) / Math.max(right - left, bottom - top);
  const place = (x, y) => [
    canvas.width / 2 - (x * aspect - (left + right) / 2) * scale,
    canvas.height / 2 + (y - (top + bottom) / 2) * scale,
  ];
  return (frame) => drawSkeleton(canvas, frame, place);
}
