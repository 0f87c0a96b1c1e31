"""Isolated signs: one label per clip."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from slr_tf.landmarks import NUM_POINTS, Clip
from slr_tf.tasks.task import Logits, Task, log_softmax


@dataclass(frozen=True, eq=False)
class SignPrediction:
    """The likeliest sign. `logits[i]` scores `labels[i]`."""

    label: str
    logits: Logits = field(repr=False)
    labels: tuple[str, ...] = field(repr=False)
    temperature: float = field(default=1.0, repr=False)

    def __str__(self) -> str:
        return self.label

    @property
    def probability(self) -> float:
        return self.top(1)[self.label]

    def top(self, count: int = 5) -> dict[str, float]:
        """The likeliest signs with their probabilities, best first."""
        probabilities = np.exp(log_softmax(self.logits / self.temperature))
        best = np.argsort(-self.logits, kind="stable")[:count]
        return {self.labels[index]: float(probabilities[index]) for index in best}

    def to_json(self) -> dict[str, Any]:
        top = [{"label": label, "probability": round(value, 6)} for label, value in self.top().items()]
        return {**top[0], "top": top}


class Signs(Task):
    name = "signs"
    input_shape = (NUM_POINTS, 3)
    metric = "top1"

    @property
    def num_classes(self) -> int:
        return len(self.labels)

    def encode(self, truth: str) -> list[int] | None:
        return [self.indices[truth]] if truth in self.indices else None

    def frames_needed(self, truth: str) -> int:
        return 1

    def to_inputs(self, clip: Clip) -> Clip:
        return clip

    def from_logits(self, logits: Logits, temperature: float = 1.0) -> SignPrediction:
        return SignPrediction(self.labels[logits.argmax()], logits, self.labels, temperature)

    def from_outputs(self, outputs: Mapping[str, Logits], temperature: float = 1.0) -> SignPrediction:
        return self.from_logits(outputs["outputs"], temperature)

    def measure(self, predictions: Iterable[SignPrediction], truths: Sequence[str]) -> dict[str, float]:
        hits = [(truth == guess.label, truth in guess.top(5)) for guess, truth in zip(predictions, truths, strict=True)]
        return dict(zip(("top1", "top5"), np.mean(hits, 0).tolist(), strict=True))

    def submission_files(self) -> dict[str, str]:
        return {}
