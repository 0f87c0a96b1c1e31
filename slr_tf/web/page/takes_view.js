// The recorded signs with their takes, and the dialog that replays one.

import { showsHand } from "../slr_tf/frames.js";
import { byId, fromTemplate } from "./elements.js";
import { takePainter } from "./skeleton.js";

const REPLAY_PAUSE = 0.6; // seconds
const REPLAY_PIXELS = 720;

export function showTakes(takes, { onAdd, onDelete }) {
  const focused = document.activeElement.getAttribute("aria-label");
  const signs = [...Map.groupBy(takes, ({ label }) => label)].map(([label, own]) => {
    const item = fromTemplate("sign");
    const add = item.querySelector(".add");
    item.querySelector("h3").textContent = label;
    add.setAttribute("aria-label", (add.title = `Record another take of ${label}`));
    add.onclick = () => onAdd(label);
    add.before(...own.map((take, index) => thumbnail(take, `Take ${index + 1} of ${label}`, onDelete)));
    return item;
  });
  byId("signs").replaceChildren(...signs);
  byId("download").disabled = !takes.length;
  [...byId("signs").querySelectorAll("button")]
    .find((button) => button.title === focused)
    ?.focus({ preventScroll: true });
}

function thumbnail(take, title, onDelete) {
  const button = fromTemplate("take");
  const withHand = take.frames.filter(showsHand);
  takePainter(button.firstElementChild, take)(withHand[withHand.length >> 1]);
  button.setAttribute("aria-label", (button.title = title));
  button.onclick = () => review(take, title, onDelete);
  return button;
}

function review(take, title, onDelete) {
  const dialog = byId("review");
  const canvas = Object.assign(dialog.querySelector("canvas"), { width: REPLAY_PIXELS, height: REPLAY_PIXELS });
  const [paint, start] = [takePainter(canvas, take), performance.now()];
  byId("review-title").textContent = title;
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue === "delete" && onDelete(take);
  dialog.showModal();
  (function replay() {
    const moment = ((performance.now() - start) / 1000) % (take.times.at(-1) + REPLAY_PAUSE);
    paint(take.frames[take.times.findLastIndex((time) => time <= moment)]);
    if (dialog.open) requestAnimationFrame(replay);
  })();
}
