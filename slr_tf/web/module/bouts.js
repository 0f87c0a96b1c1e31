// The stretches of frames between two rests, each recognised whole. This follows runtime/bouts.py.

import { Activity } from "./activity.js";
import { bouts, checks } from "./constants.js";

const { MARGIN, SHORTEST } = bouts;

export class Bouts {
  frames = []; // each is {time, frame}
  activity = new Activity();
  inBout = false;
  start = -Infinity;
  lastRaised = -Infinity;
  lastMoved = -Infinity;

  constructor(recognizer, pause, hold) {
    Object.assign(this, { recognizer, pause, hold });
  }

  async take(now, frame) {
    this.frames.push({ time: now, frame });
    const { isRaised, hasMoved } = this.activity.feed(frame);
    if (isRaised) this.lastRaised = now;
    if (hasMoved) [this.lastMoved, this.start, this.inBout] = [now, this.inBout ? this.start : now, true];
    const isFull = this.frames.length >= checks.MAX_FRAMES;
    if (!this.inBout) {
      this.frames = this.frames.slice(Number(isFull)).filter(({ time }) => time >= now - MARGIN);
      return [];
    }
    const rests = now - this.lastRaised >= this.pause || now - this.lastMoved >= this.hold;
    return rests || isFull ? this.finish() : this.goOn(now);
  }

  async finish() {
    const heard = this.inBout ? await this.conclude() : [];
    [this.frames, this.inBout] = [[], false];
    return heard;
  }

  async goOn() {
    return [];
  }

  async conclude() {
    if (this.lastMoved - this.start < SHORTEST) return [];
    const frames = this.frames.filter(({ time }) => time <= this.lastMoved + MARGIN).map(({ frame }) => frame);
    return [{ start: this.start, end: this.lastMoved, ...(await this.recognizer.answer(frames)) }];
  }
}
