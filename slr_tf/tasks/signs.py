"""Isolated signs: one label per clip."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import NUM_POINTS, Clip
from slr_tf.core.text import find_twins, loosely
from slr_tf.tasks.glimpses import GLIMPSE_FRAMES, fit_glimpse_threshold
from slr_tf.tasks.glosses import check_not_sentences
from slr_tf.tasks.task import UNCALIBRATED, Calibration, LabelledClips, Logits, RunExport, Task, log_softmax

logger = logging.getLogger(__name__)

# By the number in a model's `doubt` output. Where several hold, it gives the last.
DOUBTS = (None, "low probability", "not a known sign", "too few frames", "no hands")


@dataclass(frozen=True, eq=False)
class SignPrediction:
    """The likeliest sign. `logits[i]` scores `labels[i]`.

    `similarity` says how near the clip is to the nearest sign, from -1 to 1, if the model has an embedding.
    """

    label: str
    logits: Logits = field(repr=False)
    labels: tuple[str, ...] = field(repr=False)
    calibration: Calibration = field(default=UNCALIBRATED, repr=False)
    hand_seen: bool = True
    is_glimpse: bool = False
    similarity: float | None = None
    doubt_code: int | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return self.label

    @property
    def probability(self) -> float:
        return self.top(1)[self.label]

    @property
    def doubt(self) -> str | None:
        """Why not to trust `label`: "no hands", "too few frames", "not a known sign", "low probability", or None."""
        if self.doubt_code is not None:
            return DOUBTS[self.doubt_code]
        # Keras models and exports of 0.1.0 do not decide it themselves.
        if not self.hand_seen:
            return "no hands"
        if self.is_glimpse and self.probability <= self.calibration.glimpse_threshold:
            return "too few frames"
        return "low probability" if self.probability < self.calibration.threshold else None

    def top(self, count: int = 5) -> dict[str, float]:
        """The likeliest signs with their probabilities, best first."""
        probabilities = np.exp(log_softmax(self.logits / self.calibration.temperature))
        best = np.argsort(-self.logits, kind="stable")[:count]
        return {self.labels[index]: float(probabilities[index]) for index in best}

    def to_json(self) -> dict[str, Any]:
        top = [{"label": label, "probability": round(value, 6)} for label, value in self.top().items()]
        return {**top[0], "doubt": self.doubt, "top": top}

    def describe(self) -> str:
        answers = [f"{label} ({probability:.0%})" for label, probability in self.top(3).items()]
        return "\t".join([f"unsure: {self.doubt}", *answers] if self.doubt else answers)


class Signs(Task):
    name = "signs"
    description = "isolated signs"
    unit = column = "sign"
    column_aliases = ("label", "gloss", "word", "class", "class_name")
    label_map = "sign_to_prediction_index_map.json"
    input_shape = (NUM_POINTS, 3)
    metric = "top1"
    per_frame = False
    default_recipe = "glosser"
    submission_milliseconds = 100
    submission_runtime = (2, 9, 1)

    @property
    def num_classes(self) -> int:
        return len(self.labels)

    @staticmethod
    def units(text: str) -> list[str]:
        return [text]

    def check_labels(self, used: set[str], folder: Path, has_map: bool) -> None:
        path = folder / self.label_map
        check_not_sentences(used, folder, self.label_map, has_map)
        if unmapped := sorted(used - set(self.labels)):
            sign = unmapped[0]
            other = next((f", which it spells {each!r}" for each in self.labels if loosely(each) == loosely(sign)), "")
            raise InputError(f"{path}: it lacks {len(unmapped)} of the signs, such as {sign!r}{other}")
        if twins := find_twins(self.labels, loosely):
            cause = f"the signs {twins[0]!r} and {twins[1]!r} differ only by case or a full stop"
            if not has_map:
                raise InputError(
                    f"{folder}: {cause}; spell them alike, or list both in {path.name} if they are two signs"
                )
            logger.warning("%s: %s. They are two signs, because this map lists both.", path, cause)

    def to_inputs(self, clip: Clip) -> Clip:
        return clip

    def from_logits(self, logits: Logits, calibration: Calibration = UNCALIBRATED) -> SignPrediction:
        return SignPrediction(self.labels[logits.argmax()], logits, self.labels, calibration)

    def from_outputs(self, outputs: Mapping[str, Logits], calibration: Calibration = UNCALIBRATED) -> SignPrediction:
        logits = outputs["outputs"]
        is_glimpse = "hand_frames" in outputs and outputs["hand_frames"][0] <= GLIMPSE_FRAMES
        label, hand_seen = self.labels[logits.argmax()], bool(outputs["hand_seen"])
        similarity = float(outputs["similarities"].max()) if "similarities" in outputs else None
        code = int(outputs["doubt"][0]) if "doubt" in outputs else None
        return SignPrediction(label, logits, self.labels, calibration, hand_seen, bool(is_glimpse), similarity, code)

    def untrained(self, truths: Iterable[str]) -> list[int]:
        return sorted(self.indices[sign] for sign in set(self.labels) - set(truths))

    def refine_calibration(self, calibration: Calibration, run: RunExport, examples: LabelledClips) -> Calibration:
        plain = replace(calibration, glimpse_threshold=0.0)
        threshold = fit_glimpse_threshold(lambda clip: self.from_outputs(run(clip), plain), examples)
        return replace(calibration, glimpse_threshold=threshold)

    def measure(self, predictions: Iterable[SignPrediction], truths: Sequence[str]) -> dict[str, float]:
        hits = [(truth == guess.label, truth in guess.top(5)) for guess, truth in zip(predictions, truths, strict=True)]
        return dict(zip(("top1", "top5"), np.mean(hits, 0).tolist(), strict=True))
