// Predictions from a model that `slr-tf web` prepared, by LiteRT.js.

import { doubts, glimpses } from "./constants.js";
import { toFrame } from "./frames.js";
import { addressOf, download } from "./loading.js";

let liteRt;

async function loadLiteRt(wasm) {
  const module = await import("@litertjs/core");
  await (module.getGlobalLiteRtPromise() ?? module.loadLiteRt(wasm));
  return module;
}

export class Recognizer {
  static async load(address, { wasm = `${addressOf("@litertjs/core")}wasm/` } = {}) {
    const response = await download(address);
    const model = await response.json();
    const file = new URL(model.file, response.url);
    liteRt ??= loadLiteRt(wasm).catch(() => {
      liteRt = undefined;
      throw new Error(`LiteRT.js could not be loaded from ${new URL("..", new URL(wasm, location))}`);
    });
    const [{ loadAndCompile, Tensor }, content] = await Promise.all([
      liteRt,
      download(file).then((got) => got.arrayBuffer()),
    ]);
    if (content.byteLength !== model.bytes) throw new Error(`${file} is truncated or damaged`);
    const compiled = await loadAndCompile(new Uint8Array(content), { accelerator: "wasm" });
    const values = new Float32Array((1 + model.capacity) * 3 * model.points.length);

    return new Recognizer(model, async (frames) => {
      pack(frames, model, values);
      const inputs = new Tensor(values, [1 + model.capacity, ...model.frameShape]);
      const tensors = Object.entries(await compiled.run({ inputs }).finally(() => inputs.delete()));
      const outputs = Object.fromEntries(tensors.map(([name, tensor]) => [name, Array.from(tensor.toTypedArray())]));
      for (const [, tensor] of tensors) tensor.delete();
      return outputs;
    });
  }

  /** `model` is the content of model.json. `outputs` gives the model's named outputs for a list of frames. */
  constructor(model, outputs) {
    Object.assign(this, { model, outputs, labels: model.labels, canLearn: model.minSimilarity !== null });
  }

  async predict(clip) {
    return this.answer(clip.map(toFrame));
  }

  async embed(clip) {
    if (!this.canLearn) throw new Error("this model has no embedding");
    return (await this.outputs(clip.map(toFrame))).embedding;
  }

  /** As `predict`, for frames that `toFrame` has checked. */
  async answer(frames) {
    if (!this.labels.length) throw new Error("this model knows no signs yet; teach it some");
    return (this.model.isSequence ? readSequence : readSign)(await this.outputs(frames), this.model);
  }
}

/** The first value is the number of frames, and they start in the second row. */
function pack(frames, { capacity, points }, values) {
  if (frames.length > capacity)
    throw new RangeError(`a clip of ${frames.length} frames is past the limit of ${capacity}`);
  const width = 3 * points.length;
  values[0] = frames.length;
  frames.forEach((frame, row) => {
    let at = (1 + row) * width;
    if (width === frame.length) return values.set(frame, at);
    for (const point of points) for (let axis = 0; axis < 3; axis++) values[at++] = frame[3 * point + axis];
  });
}

export function readSign(outputs, { labels, calibration }) {
  const logits = outputs.outputs;
  const largest = Math.max(...logits);
  const best = logits.indexOf(largest);
  const probability =
    outputs.probabilities?.[best] ??
    1 / logits.reduce((sum, logit) => sum + Math.exp((logit - largest) / calibration.temperature), 0);
  const doubt = outputs.doubt ? doubts[outputs.doubt[0]] : doubtOf(outputs, best, probability, calibration);
  return { answer: labels[best], confidence: probability, doubt };
}

/** For exports of 0.1.0, and signs that were taught in the browser. Other files decide it themselves. */
function doubtOf({ hand_seen, hand_frames = [Infinity], isUnknown }, best, probability, calibration) {
  if (!hand_seen[0]) return "no hands";
  if (hand_frames[0] <= glimpses.GLIMPSE_FRAMES && probability <= calibration.glimpse_threshold)
    return "too few frames";
  if (isUnknown || calibration.ignored.includes(best)) return "not a known sign";
  return probability < calibration.threshold ? "low probability" : null;
}

function readSequence({ decoded, best, chances }, { labels, separator, blank }) {
  const answer = decoded
    .filter((index) => index in labels)
    .map((index) => labels[index])
    .join(separator);
  // Each label counts at its most certain step.
  const peaks = [];
  best.forEach((index, step) => {
    if (index < 0 || index === blank) return;
    peaks.push(Math.max(chances[step], index === best[step - 1] ? peaks.pop() : 0));
  });
  const confidence = answer && peaks.length ? peaks.reduce((sum, peak) => sum + peak) / peaks.length : 0;
  return { answer, confidence, doubt: answer.trim() ? null : "no characters" };
}
