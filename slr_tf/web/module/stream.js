// Recognising signs or phrases in an endless run of frames. This follows runtime/stream.py.

import { Bouts } from "./bouts.js";
import { SignChain } from "./chain.js";
import { clock, stream } from "./constants.js";
import { toFrame } from "./frames.js";
import { HeldShapes } from "./shapes.js";

// No tracker is this slow, so such steps are in another unit. A hidden tab or a slow phone only ends the utterance.
const MILLISECOND_STEP = 10;

export class Stream {
  #cutter;
  #doubtful;
  #time;
  #longSteps = 0;
  #queue = Promise.resolve();

  constructor(recognizer, { pause = stream.PAUSE, hold = recognizer.model.hold, doubtful = false } = {}) {
    if (!(pause > 0 && hold > 0)) throw new RangeError("pause and hold must be above 0");
    const { isSequence, calibration } = recognizer.model;
    const Cutter = isSequence ? Bouts : calibration.held_shapes ? HeldShapes : SignChain;
    [this.#cutter, this.#doubtful] = [new Cutter(recognizer, pause, hold), doubtful];
  }

  async feed(source, time) {
    const [frame, step] = [toFrame(source), time - (this.#time ?? time)];
    if (!Number.isFinite(time)) throw new RangeError(`a frame's time must be a number of seconds, not ${time}`);
    if (step < 0) throw new RangeError(`time went back from ${this.#time} to ${time}`);
    this.#longSteps = step >= MILLISECOND_STEP ? this.#longSteps + 1 : 0;
    if (this.#longSteps >= clock.LONG_STEPS) throw new RangeError(`frames come ${step} apart; give times in seconds`);
    this.#time = time;
    return this.#inTurn(async () => {
      const beforeGap = step >= clock.LONGEST_STEP ? await this.#cutter.finish() : [];
      return [...beforeGap, ...(await this.#cutter.take(time, frame))];
    });
  }

  flush() {
    return this.#inTurn(() => this.#cutter.finish());
  }

  /** Calls that overlap run in the order in which they were made. */
  async #inTurn(act) {
    const heard = this.#queue.then(act);
    this.#queue = heard.catch(() => {});
    return (await heard).filter(({ doubt }) => this.#doubtful || !doubt);
  }
}
