// Telling signing from rest. This follows runtime/activity.py and readers/body.py.

import { activity, body } from "./constants.js";
import { HANDS, pointsOf } from "./frames.js";

export class Activity {
  #postures = [];

  feed(frame) {
    const { shoulders, neck, elbows, wrists, reach } = measure(pointsOf(frame, "pose"));
    const belowShoulders = shoulders + activity.LOWERED * neck;
    const line = firstKnown(belowShoulders, elbows);
    // The tracker loses a fast hand, but not its arm. Comparisons with NaN are false.
    let isRaised = wrists.some(([, y]) => y < (shoulders + belowShoulders) / 2);
    let hasMoved = false;
    HANDS.forEach((name, side) => {
      const hand = pointsOf(frame, name);
      const heights = known(hand.map(([, y]) => y));
      const isBystanders = wrists.every((wrist) => reach && distance(hand[0], wrist) > reach);
      if (!heights.length || isBystanders || Math.min(...heights) > line) return;
      isRaised = true;
      const posture = this.#postures[side];
      if (
        !posture ||
        totalShift(hand, posture) >
          activity.MOVED *
            totalShift(
              hand,
              hand.map(() => hand[0]),
            )
      ) {
        [this.#postures[side], hasMoved] = [hand, true];
      }
    });
    return { isRaised, hasMoved };
  }
}

/** The signer's size and wrists, from whatever part of the pose was tracked. */
function measure(pose) {
  const part = (range) => pose.slice(...range);
  const height = (range) => mean(known(part(range).map(([, y]) => y)));
  const [head, shoulders] = [firstKnown(pose[0][1], height(body.HEAD)), height(body.SHOULDERS)];
  const width = firstKnown(distance(...part(body.SHOULDERS)), body.WIDTH_PER_EARS * distance(...part(body.EARS)));
  const neck = firstKnown(
    shoulders - head,
    body.NECK_PER_TORSO * (height(body.HIPS) - shoulders),
    body.NECK_PER_EYES_TO_MOUTH * (height(body.MOUTH) - height(body.EYES)),
    body.NECK_PER_WIDTH * width,
  );
  const reach = body.REACH * firstKnown(neck > width ? neck : width, neck / body.NECK_PER_WIDTH, body.USUAL_WIDTH);
  return {
    shoulders: firstKnown(shoulders, head + neck),
    neck,
    elbows: height(body.ELBOWS),
    wrists: part(body.WRISTS),
    reach,
  };
}

const known = (values) => values.filter((value) => !Number.isNaN(value));
const firstKnown = (...values) => known(values)[0] ?? NaN;
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const distance = ([x, y], [otherX, otherY]) => Math.hypot(x - otherX, y - otherY);
const totalShift = (points, others) =>
  points.reduce((sum, [x, y], at) => sum + (Math.abs(x - others[at][0]) + Math.abs(y - others[at][1]) || 0), 0);
