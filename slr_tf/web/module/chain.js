// Separating signs that run together. This follows runtime/chain.py, which explains it.

import { Bouts } from "./bouts.js";
import { bouts, chain } from "./constants.js";

const { MARGIN, SHORTEST } = bouts;
const { lengths: LENGTHS, lag: LAG } = chain.LIVE;

export class SignChain extends Bouts {
  #lastAnswer;
  #marks = [];
  #windows = [];
  #chain = [];
  #settled;
  #settledScore = 0;
  #whole;

  async take(now, frame) {
    const heard = await super.take(now, frame);
    if (now - this.lastRaised >= this.pause) this.#lastAnswer = undefined;
    return heard;
  }

  async goOn(now) {
    await this.#step(chain.STEP);
    const oldest = now - chain.LONGEST - this.hold - MARGIN;
    while (this.frames[0].time < oldest && this.frames[0].time <= this.#marks[0]) this.frames.shift();
    return this.#settle(now - LAG);
  }

  async conclude() {
    const { time: now, frame } = this.frames.at(-1);
    let heard = [];
    if (this.lastMoved - this.start >= SHORTEST) {
      await this.#step(0);
      if (!this.#whole) heard = await this.#settle(Infinity);
      else if (!this.#settled) heard = [this.#whole.utterance];
    } else if (now - this.start >= this.hold && this.recognizer.model.calibration.glimpse_threshold < 1) {
      const prediction = await this.recognizer.answer([frame]);
      if (!prediction.doubt && prediction.answer !== this.#lastAnswer)
        heard = [{ start: this.start, end: now, ...prediction }];
    }
    this.#lastAnswer = heard.at(-1)?.answer ?? this.#lastAnswer;
    [this.#marks, this.#windows, this.#chain, this.#settledScore] = [[], [], [], 0];
    this.#settled = this.#whole = undefined;
    return heard;
  }

  async #step(shortest) {
    if (!this.#marks.length) this.#marks = [this.start - MARGIN];
    const until = this.frames.findLast(({ time }) => time <= this.lastMoved + MARGIN).time;
    if (until - this.#marks.at(-1) <= shortest) return;
    const [{ time, frame }] = this.frames;
    const isGettingReady = until - this.start < chain.FIRST_END && time < this.start && !frame.every(Number.isNaN);
    for (const after of isGettingReady ? [] : LENGTHS.map((length) => this.#marks.at(-length))) {
      if (after >= (this.#settled?.until ?? -Infinity)) this.#windows.push(await this.#window(after, until));
    }
    this.#marks = [...this.#marks, until].slice(-LENGTHS.at(-1));
    this.#windows = this.#windows.filter(({ score }) => score > 0);
    [this.#chain, this.#whole] = [bestChain(this.#windows), undefined];
    if (until - this.start > chain.LONGEST) return;
    const whole = await this.#window(this.start - MARGIN, until);
    const total = this.#chain.reduce((sum, { score }) => sum + score, this.#settledScore);
    const wins = !total || whole.score + chain.WHOLE_GAIN > total;
    if (wins && (!this.#settled || agree(whole, this.#settled))) this.#whole = whole;
  }

  async #settle(before) {
    const heard = [];
    for (let window; (window = this.#chain[0])?.until <= before;) {
      if (this.#whole && (this.#settled || window.utterance.doubt || !agree(window, this.#whole))) break;
      this.#chain.shift();
      this.#windows = this.#windows.filter(({ after }) => after >= window.until);
      if (!(await this.#goesOnIn(window))) heard.push(window.utterance);
      [this.#settled, this.#lastAnswer] = [window, window.utterance.answer];
      this.#settledScore += window.score;
    }
    return heard;
  }

  async #goesOnIn(window) {
    const last = this.#settled;
    if (!last || !agree(last, window) || last.utterance.doubt) return false;
    const both = await this.#window(last.after, window.until);
    return agree(both, last) && both.logOdds > Math.min(last.logOdds, window.logOdds) - chain.TWICE_LOSS;
  }

  async #window(after, until) {
    const frames = this.frames.filter(({ time }) => after < time && time <= until);
    const stride = Math.ceil(frames.length / chain.MOST_FRAMES);
    const prediction = await this.recognizer.answer(
      frames.filter((_, at) => at % stride === 0).map(({ frame }) => frame),
    );
    const chance = Math.min(Math.max(prediction.confidence, 1 - chain.SUREST), prediction.doubt ? 0.5 : chain.SUREST);
    const logOdds = Math.log(chance / (1 - chance));
    const score = (until - after) ** chain.LENGTH_POWER * (logOdds + chain.ODDS_OFFSET) - chain.SIGN_COST;
    const start = Math.max(frames[0].time, this.start);
    const utterance = { start, end: Math.max(start, Math.min(until, this.lastMoved)), ...prediction };
    return { after, until, logOdds, score, utterance };
  }
}

function bestChain(windows) {
  const best = [{ end: -Infinity, total: 0, links: [] }];
  for (const window of windows) {
    const { total, links } = best.findLast(({ end }) => end <= window.after);
    if (total + window.score > best.at(-1).total) {
      best.push({ end: window.until, total: total + window.score, links: [...links, window] });
    }
  }
  return best.at(-1).links;
}

const agree = (first, second) => first.utterance.answer === second.utterance.answer;
