// Adding signs from examples. This follows runtime/teaching.py, known_signs.py and answer_graph.py, which explain it.

import { answer_graph, glimpses, known_signs, teaching } from "./constants.js";
import { showsHand, toFrame } from "./frames.js";
import { asName, loosely } from "./names.js";
import { Recognizer, readSign } from "./recognizer.js";

// For each base, what it gave for each example. Teaching again after one more take then runs only that take.
const studied = new WeakMap();

export async function teach(base, examples) {
  if (!base.canLearn) throw new Error("this model has no embedding, so it cannot be taught");
  if (!examples.length) return base;
  if (!studied.has(base)) studied.set(base, new WeakMap());
  const [labels, known, clips] = [[...base.labels], studied.get(base), []];
  for (const { label, frames } of examples) {
    const name = asName(label);
    const twin = labels.find((each) => loosely(each) === loosely(name));
    if (!name) throw new Error("an example has no label");
    if (!labels.includes(name) && twin) throw new Error(`the signs ${name} and ${twin} must be spelled alike`);
    if (!twin) labels.push(name);
    if (!known.has(frames)) known.set(frames, await study(base, frames.map(toFrame), name));
    clips.push({ sign: labels.indexOf(name), ...known.get(frames) });
  }

  const earlier = base.model.calibration;
  const bySign = labels.map((_, sign) => clips.filter((clip) => clip.sign === sign));
  const stored = bySign.map(asExamples);
  const similarities = (outputs, examples = stored) =>
    examples.map((own, sign) =>
      Math.max(outputs.similarities?.[sign] ?? -1, ...own.map((each) => dot(each, outputs.embedding))),
    );

  const right = clips.flatMap((clip) => {
    const others = bySign[clip.sign].filter((each) => each !== clip);
    const scores = similarities(clip.whole, stored.with(clip.sign, asExamples(others)));
    return scores[clip.sign] > -1 && scores[clip.sign] === Math.max(...scores) ? [scores[clip.sign]] : [];
  });
  const arePictures = 2 * examples.filter(({ frames }) => frames.length === 1).length > examples.length;
  const heldShapes = arePictures && (earlier.held_shapes || !base.labels.length);
  const counts = bySign.map((own) => own.length).filter(Boolean);
  const fitted = heldShapes ? known_signs.HELD_SHAPE_SIMILARITY : fitMinSimilarity(counts, right);
  const minSimilarity = base.labels.length ? Math.min(fitted, base.model.minSimilarity) : fitted;

  const plain = { temperature: 1, threshold: teaching.LEAST_PROBABILITY, glimpse_threshold: 0, ignored: [] };
  const bySimilarity = ({ hand_seen, hand_frames, ...outputs }) =>
    readSign({ hand_seen, hand_frames, outputs: scaled(similarities(outputs)) }, { labels, calibration: plain });
  const glimpse_threshold = Math.max(earlier.glimpse_threshold, fitGlimpseThreshold(clips, labels, bySimilarity));
  const calibration = { ...plain, glimpse_threshold, ignored: earlier.ignored, held_shapes: heldShapes };

  return new Recognizer({ ...base.model, labels, calibration, minSimilarity }, async (frames) => {
    const { probabilities, doubt, ...outputs } = await base.outputs(frames);
    const scores = similarities(outputs);
    const logits = scaled(scores);
    // The base still ranks its own signs. The best of them gets the logit of the most similar.
    const own = (outputs.outputs ?? []).map((logit) => logit / earlier.temperature);
    const shift = Math.max(...logits.slice(0, own.length)) - Math.max(...own);
    own.forEach(
      (logit, sign) => (logits[sign] = Math.max(logit + shift, stored[sign].length ? logits[sign] : -Infinity)),
    );
    const isUnknown = Math.max(...scores) < Math.max(minSimilarity, ...(outputs.non_sign ?? []));
    return { ...outputs, outputs: logits, similarities: scores, isUnknown };
  });
}

/** The base's outputs for the whole clip, and for single frames of it. */
async function study(base, frames, label) {
  const withHand = frames.filter(showsHand);
  if (!withHand.length) throw new Error(`an example of ${label} shows no hand`);
  const moments = [];
  for (const moment of glimpses.MOMENTS)
    moments.push(await base.outputs([withHand[roundToEven(moment * (withHand.length - 1))]]));
  return { whole: await base.outputs(frames), moments };
}

function asExamples(clips) {
  const embeddings = clips.map(({ whole }) => whole.embedding);
  const sum = embeddings[0]?.map((_, at) => embeddings.reduce((total, each) => total + each[at], 0)) ?? [];
  const length = Math.hypot(...sum);
  return embeddings.map((each) => each.map((value, at) => (value + sum[at] / length) / 2));
}

function fitMinSimilarity(counts, right) {
  const [ordered, middle] = [counts.toSorted((a, b) => a - b), (counts.length - 1) / 2];
  const examples = Math.min((ordered[Math.floor(middle)] + ordered[Math.ceil(middle)]) / 2, known_signs.MAX_EXAMPLES);
  const usual = dot(known_signs.USUAL_SIMILARITY, [1, Math.log(examples), Math.log(counts.length)]);
  const reached =
    right.toSorted((a, b) => a - b)[Math.floor(known_signs.RIGHT_ANSWERS_DOUBTED * (right.length - 1))] ?? -1;
  const trust = (known_signs.MOST_TRUST * right.length) / (right.length + known_signs.CLIPS_FOR_HALF_TRUST);
  return usual + trust * Math.max(reached - usual, 0);
}

/** This follows tasks/glimpses.py. */
function fitGlimpseThreshold(clips, labels, read) {
  const judge = (outputs, sign) => {
    const { answer, confidence, doubt } = read(outputs);
    return { chance: doubt ? 0 : confidence, isWrong: answer !== labels[sign] };
  };
  const sure = clips.slice(0, glimpses.MAX_CLIPS).filter(({ whole, sign }) => judge(whole, sign).chance);
  const allowed = Math.max(
    sure.filter(({ whole, sign }) => judge(whole, sign).isWrong).length / sure.length,
    glimpses.ALLOWED_ERROR,
  );
  const all = sure.flatMap(({ moments, sign }) => moments.map((moment) => judge(moment, sign)));
  const trusted = all.filter(({ chance }) => chance).sort((a, b) => b.chance - a.chance || b.isWrong - a.isWrong);
  let errors = 0;
  const answered =
    1 +
    trusted.map(({ isWrong }, at) => (errors += isWrong) / (at + 1)).findLastIndex((rate) => rate <= allowed + 1e-9);
  return answered < glimpses.LEAST_ANSWERED * all.length ? 1 : (trusted[answered]?.chance ?? 0);
}

const dot = (first, second) => first.reduce((sum, value, at) => sum + value * second[at], 0);
const scaled = (similarities) => similarities.map((value) => answer_graph.SIMILARITY_SCALE * value);
const roundToEven = (value) => (value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value));
