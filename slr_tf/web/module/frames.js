// A frame is a Float32Array of 543 x 3 values, NaN where a point is missing.

import { checks, landmarks } from "./constants.js";

const { NUM_POINTS, PARTS } = landmarks;
const FIELDS = {
  face: "faceLandmarks",
  left_hand: "leftHandLandmarks",
  pose: "poseLandmarks",
  right_hand: "rightHandLandmarks",
};
export const HANDS = ["left_hand", "right_hand"];

export function toFrame(source) {
  const frame = ArrayBuffer.isView(source) || Array.isArray(source) ? Float32Array.from(source) : fromResult(source);
  if (frame.length !== 3 * NUM_POINTS)
    throw new RangeError(`a frame has ${NUM_POINTS} x 3 values, not ${frame.length}`);
  if (frame.some((value) => Math.abs(value) > checks.MAX_COORDINATE)) {
    throw new RangeError("coordinates must be fractions of the image, not pixels");
  }
  for (let at = 0; at < frame.length; at += 3) {
    if (!(frame[at] || frame[at + 1] || frame[at + 2])) frame.fill(NaN, at, at + 3);
  }
  return frame;
}

function fromResult(result) {
  if (!result?.leftHandLandmarks) throw new TypeError("a frame is a HolisticLandmarkerResult or an array of numbers");
  const frame = new Float32Array(3 * NUM_POINTS).fill(NaN);
  for (const [part, [start, stop]] of Object.entries(PARTS)) {
    const points = result[FIELDS[part]]?.[0] ?? [];
    // The face ends with ten points of the irises.
    points.slice(0, stop - start).forEach(({ x, y, z }, index) => frame.set([x, y, z], 3 * (start + index)));
  }
  return frame;
}

/** [x, y] for each point of a part. */
export function pointsOf(frame, part) {
  const [start, stop] = PARTS[part];
  const points = [];
  for (let at = 3 * start; at < 3 * stop; at += 3) points.push([frame[at], frame[at + 1]]);
  return points;
}

export function showsHand(frame) {
  return HANDS.some((hand) => pointsOf(frame, hand).some(([x]) => !Number.isNaN(x)));
}
