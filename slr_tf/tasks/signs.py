"""Isolated signs: one label per clip."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from slr_tf.core.landmarks import NUM_POINTS, Clip
from slr_tf.tasks.glimpses import GLIMPSE_FRAMES, fit_glimpse_threshold
from slr_tf.tasks.task import UNCALIBRATED, Calibration, Logits, Task, log_softmax


@dataclass(frozen=True, eq=False)
class SignPrediction:
    """The likeliest sign. `logits[i]` scores `labels[i]`."""

    label: str
    logits: Logits = field(repr=False)
    labels: tuple[str, ...] = field(repr=False)
    calibration: Calibration = field(default=UNCALIBRATED, repr=False)
    hand_seen: bool = True
    is_glimpse: bool = False

    def __str__(self) -> str:
        return self.label

    @property
    def probability(self) -> float:
        return self.top(1)[self.label]

    @property
    def doubt(self) -> str | None:
        """Why not to trust `label`: "no hands", "too few frames" or "low probability". Otherwise None."""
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

    def encode(self, truth: str) -> list[int] | None:
        return [self.indices[truth]] if truth in self.indices else None

    def frames_needed(self, truth: str) -> int:
        return 1

    def to_inputs(self, clip: Clip) -> Clip:
        return clip

    def from_logits(self, logits: Logits, calibration: Calibration = UNCALIBRATED) -> SignPrediction:
        return SignPrediction(self.labels[logits.argmax()], logits, self.labels, calibration)

    def from_outputs(self, outputs: Mapping[str, Logits], calibration: Calibration = UNCALIBRATED) -> SignPrediction:
        logits = outputs["outputs"]
        is_glimpse = "hand_frames" in outputs and outputs["hand_frames"][0] <= GLIMPSE_FRAMES
        label, hand_seen = self.labels[logits.argmax()], bool(outputs["hand_seen"])
        return SignPrediction(label, logits, self.labels, calibration, hand_seen, bool(is_glimpse))

    def untrained(self, truths: Iterable[str]) -> list[int]:
        return sorted(self.indices[sign] for sign in set(self.labels) - set(truths))

    def refine_calibration(
        self,
        calibration: Calibration,
        run: Callable[[Clip], Mapping[str, Logits]],
        examples: Iterable[tuple[Clip, str]],
    ) -> Calibration:
        plain = replace(calibration, glimpse_threshold=0.0)
        threshold = fit_glimpse_threshold(lambda clip: self.from_outputs(run(clip), plain), examples)
        return replace(calibration, glimpse_threshold=threshold)

    def measure(self, predictions: Iterable[SignPrediction], truths: Sequence[str]) -> dict[str, float]:
        hits = [(truth == guess.label, truth in guess.top(5)) for guess, truth in zip(predictions, truths, strict=True)]
        return dict(zip(("top1", "top5"), np.mean(hits, 0).tolist(), strict=True))

    def submission_files(self) -> dict[str, str]:
        return {}
