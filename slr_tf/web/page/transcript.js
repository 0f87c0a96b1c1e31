// The list of answers.

import { byId, fromTemplate, percent } from "./elements.js";

const [answers, copy, clear] = ["answers", "copy", "clear"].map(byId);

export function addToTranscript({ answer, confidence }) {
  const item = fromTemplate("answer");
  item.firstElementChild.textContent = answer;
  item.lastElementChild.textContent = percent(confidence);
  answers.append(item);
  byId("log").scrollTop = answers.scrollHeight;
  copy.disabled = clear.disabled = false;
}

copy.onclick = async () => {
  const text = [...answers.querySelectorAll("strong")].map((word) => word.textContent).join(" ");
  try {
    await navigator.clipboard.writeText(text);
    copy.textContent = "Copied";
  } catch {
    copy.textContent = "Not allowed";
  }
  setTimeout(() => (copy.textContent = "Copy"), 1500);
};

clear.onclick = () => {
  answers.replaceChildren();
  copy.disabled = clear.disabled = true;
  byId("camera").focus({ preventScroll: true });
};
