// Teaching in the page: recording takes, keeping them, and the recogniser that they give.

import { teach } from "../slr_tf/index.js";
import { known_signs } from "../slr_tf/constants.js";
import { asName, loosely } from "../slr_tf/names.js";
import { zipTakes } from "./archive.js";
import { byId } from "./elements.js";
import { Recording } from "./recording.js";
import { showCaption, showStatus, video } from "./stage.js";
import { deleteTake, loadTakes, saveTake } from "./storage.js";
import { showTakes } from "./takes_view.js";

const HOW = "After each countdown, make the sign once and lower your hands.";
const NO_HAND = "No raised hand was seen, so nothing was recorded. Check that your hands are in the picture.";
const NOT_SAVED = "This browser does not let the page save takes, so download them before you leave.";

export class Lessons {
  /** The model with the taught signs. */
  recognizer;
  #base;
  #needCamera;
  #takes = [];
  #session; // while recording: its label, its number of takes, how many are done, and the one under way

  constructor(base, needCamera) {
    [this.recognizer, this.#base, this.#needCamera] = [base, base, needCamera];
  }

  get isRecording() {
    return Boolean(this.#session);
  }

  async start() {
    byId("teaching").hidden = this.#base.model.isSequence;
    if (!this.#base.canLearn) {
      byId("new-sign").hidden = byId("download").hidden = true;
      return advise("This model cannot learn in the page, because it has no embedding. Models from “teach” have one.");
    }
    byId("new-sign").onsubmit = (event) => {
      event.preventDefault();
      this.#record(byId("name").value, Number(byId("count").value));
    };
    byId("record").onclick = (event) => {
      if (!this.#session) return;
      event.preventDefault();
      this.cancel();
    };
    addEventListener("keydown", ({ key }) => key === "Escape" && this.cancel());
    byId("download").onclick = () => this.#download();
    advise(HOW);
    const saved = await loadTakes().catch(() => advise(NOT_SAVED, true) ?? []);
    // They may have been recorded beside another model, which spelled a sign differently.
    const labels = [...this.#base.labels, ...saved.map(({ label }) => label)];
    await this.#learn(saved.map((take) => ({ ...take, label: spelledAs(labels, take.label) })));
  }

  /** Takes the camera's frames while `isRecording`. */
  async feed(frame, time) {
    const session = this.#session;
    const { countdown, frames, times } = session.recording.feed(frame, time);
    const which = `${session.label}, take ${session.done + 1} of ${session.count}`;
    if (countdown) return showStatus(`Get ready: ${which}`, undefined, countdown);
    if (!frames) return showStatus(`Sign now: ${which}`, "recording");
    if (!frames.length) {
      showCaption("Nothing was recorded");
      return this.#stop(NO_HAND, true);
    }
    const take = { label: session.label, frames, times, aspect: video.videoWidth / video.videoHeight };
    take.id = await saveTake(take).catch(() => undefined);
    session.recording = new Recording(this.#base.model.capacity);
    await this.#learn([...this.#takes, take]);
    if (++session.done < session.count) return;
    showCaption(`Learned: ${take.label}`);
    if (take.id === undefined) this.#stop(NOT_SAVED, true);
    else this.#stop(`“${take.label}” is ready: sign it to try. Choose a take to replay or delete it.`);
  }

  cancel() {
    if (this.#session) this.#stop("Recording was stopped.");
  }

  #record(typed, wanted) {
    const name = asName(typed);
    if (!loosely(name)) return advise("Give the sign a name.", true);
    const label = spelledAs(this.recognizer.labels, name);
    const room = known_signs.MAX_EXAMPLES - this.#takes.filter((take) => take.label === label).length;
    if (room <= 0) return advise(`A sign can have ${known_signs.MAX_EXAMPLES} takes. Delete one first.`, true);
    this.#session = {
      label,
      count: Math.min(wanted, room),
      done: 0,
      recording: new Recording(this.#base.model.capacity),
    };
    byId("record").textContent = "Stop";
    byId("record").focus({ preventScroll: true }); // which also closes a phone's keyboard
    advise(HOW);
    byId("viewer").scrollIntoView({ block: "nearest" });
    this.#needCamera();
  }

  #stop(advice, isProblem = false) {
    this.#session = undefined;
    byId("record").textContent = "Record";
    advise(advice, isProblem);
  }

  async #learn(takes) {
    this.#takes = takes;
    showTakes(takes, { onAdd: (label) => this.#record(label, 1), onDelete: (take) => this.#delete(take) });
    const taught = await teach(this.#base, takes);
    if (takes === this.#takes) this.recognizer = taught;
  }

  async #delete(take) {
    if (take.id !== undefined) await deleteTake(take.id);
    await this.#learn(this.#takes.filter((each) => each !== take));
    advise(`A take of “${take.label}” was deleted.`);
    if (document.activeElement === document.body) byId("record").focus({ preventScroll: true });
  }

  #download() {
    const href = URL.createObjectURL(zipTakes(this.#takes));
    Object.assign(document.createElement("a"), { href, download: "takes.zip" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}

/** Hello and hello are one sign. */
function spelledAs(labels, name) {
  return labels.find((label) => loosely(label) === loosely(name)) ?? name;
}

function advise(text, isProblem = false) {
  byId("advice").textContent = text;
  byId("advice").classList.toggle("problem", isProblem);
}
