// One take: a countdown, and then the frames from raising the hands until they rest.

import { Activity } from "../slr_tf/index.js";
import { bouts } from "../slr_tf/constants.js";
import { showsHand } from "../slr_tf/frames.js";

// In seconds. A take ends once the hands are lowered for PAUSE, or still for HOLD.
const COUNTDOWN = 3,
  PATIENCE = 6,
  PAUSE = 0.5,
  HOLD = 1,
  LONGEST = 6;

export class Recording {
  #activity = new Activity();
  #kept = [];
  #capacity;
  #start;
  #firstRaised;
  #lastRaised;
  #lastMoved;

  constructor(capacity) {
    this.#capacity = capacity;
  }

  /** Returns `{countdown}` before the take, nothing during it, and `{frames, times}` after it: empty if no hand was seen. */
  feed(frame, time) {
    this.#start ??= time + COUNTDOWN;
    if (time < this.#start) return { countdown: Math.ceil(this.#start - time - 1e-6) };
    const { isRaised, hasMoved } = this.#activity.feed(frame);
    this.#kept.push({ frame, time });
    if (isRaised) [this.#firstRaised, this.#lastRaised] = [this.#firstRaised ?? time, time];
    if (this.#firstRaised === undefined) {
      this.#kept = this.#kept.filter((each) => each.time >= time - bouts.MARGIN);
      return time - this.#start > PATIENCE ? { frames: [], times: [] } : {};
    }
    this.#lastMoved = hasMoved ? time : (this.#lastMoved ?? time);
    const rests = time - this.#lastRaised >= PAUSE || time - this.#lastMoved >= HOLD;
    return rests || time - this.#firstRaised >= LONGEST || this.#kept.length >= this.#capacity ? this.#take() : {};
  }

  #take() {
    const movement = this.#kept.filter(({ time }) => time <= this.#lastMoved + bouts.MARGIN);
    const kept = movement.some(({ frame }) => showsHand(frame)) ? movement : [];
    return { frames: kept.map(({ frame }) => frame), times: kept.map(({ time }) => time - kept[0].time) };
  }
}
