// Answering while a hand shape is held. This follows runtime/shapes.py.

import { Activity } from "./activity.js";
import { shapes } from "./constants.js";

export class HeldShapes {
  activity = new Activity();
  lastRaised = -Infinity;
  lastLook = -Infinity;
  since = -Infinity;
  seen;
  given = new Set();

  constructor(recognizer, pause) {
    Object.assign(this, { recognizer, pause });
  }

  async take(now, frame) {
    if (!this.activity.feed(frame).isRaised) return now - this.lastRaised >= this.pause ? this.finish() : [];
    this.lastRaised = now;
    if (now - this.lastLook < shapes.STEP) return [];
    this.lastLook = now;
    const prediction = await this.recognizer.answer([frame]);
    if (prediction.doubt === "no hands") return [];
    const [sure, doubted] = [`sure ${prediction.answer}`, `doubted ${prediction.answer}`];
    const seen = prediction.doubt ? doubted : sure;
    if (seen !== this.seen) [this.seen, this.since] = [seen, now];
    if (now - this.since < shapes.HELD || this.given.has(seen)) return [];
    this.given = prediction.doubt ? this.given.add(doubted) : new Set([sure, doubted]);
    return [{ start: this.since, end: now, ...prediction }];
  }

  async finish() {
    [this.seen, this.given] = [undefined, new Set()];
    return [];
  }
}
