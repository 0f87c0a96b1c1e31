// The page: follows the camera or a video, and gives each frame to the recogniser or to a recording.

import { Recognizer, Stream, Tracker } from "../slr_tf/index.js";
import { showsHand } from "../slr_tf/frames.js";
import { byId } from "./elements.js";
import { Lessons } from "./lessons.js";
import { Problem, openCamera, openFile } from "./sources.js";
import { rateDisplay, showAnswer, showFrame, showNotice, showStatus, video } from "./stage.js";
import { addToTranscript } from "./transcript.js";

// In seconds: how long a hand may be lost before the page says so.
const HANDS_LOST = 0.7;

let lessons;
let tracker;
let watching; // an AbortController, with `isCamera`

function showStart() {
  if (lessons.recognizer.labels.length)
    showNotice("Ready", "Start the camera, or drop a video here. Keep your head, shoulders and hands in view.");
  else showNotice("No signs yet", "Name a sign under “Teach a sign”, and record it. It is recognised at once.");
}

function stop() {
  watching?.abort();
  watching = undefined;
  video.pause();
  byId("camera").textContent = "Start camera";
}

function loadTracker() {
  return (tracker ??= Tracker.load().catch((error) => {
    tracker = undefined;
    throw new Problem("The tracker could not be loaded", `${error.message}. Check the connection, and try again.`);
  }));
}

async function watch(file) {
  if (file) lessons.cancel();
  stop();
  const { signal } = (watching = Object.assign(new AbortController(), { isCamera: !file }));
  byId("camera").textContent = file ? "Stop video" : "Stop camera";
  try {
    showNotice(file ? "Opening the video" : "Waiting for the camera", file?.name ?? "Allow it when the browser asks.");
    await (file ? openFile : openCamera)(video, signal, file);
    if (signal.aborted) return;
    showNotice("Loading the tracker", "The first time, this downloads about 30 MB.");
    const loaded = await loadTracker();
    const ending = await recognise(loaded.follow(video, { signal }), signal);
    if (signal.aborted) return;
    if (!file) throw new Problem("The camera stopped", "Check that it is connected, and start it again.");
    byId("progress").hidden = true;
    showStatus(...ending);
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof Problem) showNotice(error.title, error.message, true);
    else showNotice("Recognition stopped", `${error.message}. Reload the page to try again.`, true);
  }
  lessons.cancel();
  stop();
}

/** Returns the status to show when the frames have ended. */
async function recognise(frames, signal) {
  let recognizer, stream;
  let handSeen = -Infinity;
  let answers = 0;
  const showRate = rateDisplay();
  const report = (utterances = []) => {
    for (const utterance of signal.aborted ? [] : utterances) {
      showAnswer(utterance);
      if (utterance.doubt) continue;
      addToTranscript(utterance);
      answers++;
    }
  };
  for await (const { frame, time } of frames) {
    showFrame(frame);
    if (showsHand(frame)) handSeen = time;
    if (video.srcObject) showRate(time);
    if (lessons.isRecording) {
      recognizer = undefined;
      await lessons.feed(frame, time);
      continue;
    }
    if (recognizer !== lessons.recognizer) {
      recognizer = lessons.recognizer;
      stream = recognizer.labels.length ? new Stream(recognizer, { doubtful: true }) : undefined;
    }
    if (frame.every(Number.isNaN)) showStatus("Nobody is in view", "warning");
    else if (time - handSeen > HANDS_LOST) showStatus("Hands are out of view", "warning");
    else showStatus(stream ? "Watching for signs" : "No signs yet: teach one");
    report(await stream?.feed(frame, time));
  }
  report(await stream?.flush());
  if (handSeen === -Infinity) return ["Finished: no hands were seen", "warning"];
  return answers ? ["Finished"] : ["Finished: nothing was recognised", "warning"];
}

function showVocabulary({ labels, model }) {
  const list = byId("vocabulary");
  const noun = !model.isSequence ? "sign" : model.separator ? "word" : "character";
  list.hidden = !labels.length;
  list.firstElementChild.textContent = `The model knows ${labels.length.toLocaleString("en")} ${noun}${labels.length > 1 ? "s" : ""}`;
  for (const label of labels.toSorted(new Intl.Collator().compare)) {
    list.lastElementChild.append(
      Object.assign(document.createElement("li"), { dir: "auto", textContent: label.trim() || "space" }),
    );
  }
}

function listen() {
  byId("camera").onclick = () => {
    if (!watching) return watch();
    lessons.cancel();
    stop();
    showStart();
  };
  byId("open").onclick = () => byId("file").click();
  byId("file").onchange = ({ target }) => {
    if (target.files.length) watch(target.files[0]);
    target.value = "";
  };
  for (const name of ["dragover", "dragleave", "drop"]) {
    addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", name === "dragover");
      if (name === "drop" && event.dataTransfer.files.length) watch(event.dataTransfer.files[0]);
    });
  }
  byId("camera").disabled = byId("open").disabled = false;
}

try {
  showNotice("Loading the model", "");
  const base = await Recognizer.load("model.json");
  lessons = new Lessons(base, () => watching?.isCamera || watch());
  await lessons.start();
  showVocabulary(base);
  listen();
  showStart();
} catch (error) {
  showNotice("The model could not be loaded", `${error.message}. Check the connection, and reload the page.`, true);
}
