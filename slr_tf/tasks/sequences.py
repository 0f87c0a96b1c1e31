"""Tasks with a sequence of labels per clip, learned with CTC.

Logits are [frames, classes]. The labels come first and the blank last; classes between them spell nothing.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from operator import itemgetter
from statistics import fmean
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from slr_tf.core.landmarks import MODEL_POINTS, Clip
from slr_tf.tasks.beam_search import beam_search
from slr_tf.tasks.task import UNCALIBRATED, Calibration, Logits, Task, log_softmax

# In a batch, the frames past a clip's end give this logit to all but the blank. CTC and decoding then need no lengths.
PADDING_LOGIT = -1e4
_INPUT_POINTS = np.array(MODEL_POINTS)


@dataclass(frozen=True, eq=False)
class PhrasePrediction:
    """The spelled text or the sentence, and the per-frame logits that it was decoded from."""

    text: str
    logits: Logits = field(repr=False)
    unit: str = field(default="character", repr=False)

    def __str__(self) -> str:
        return self.text

    @property
    def probability(self) -> float:
        """The mean over the characters or words, each at its most certain frame. 0 if there are none."""
        best = zip(self.logits.argmax(-1).tolist(), np.exp(log_softmax(self.logits).max(-1)).tolist(), strict=True)
        runs = groupby(best, key=itemgetter(0))
        peaks = [max(run)[1] for index, run in runs if index != self.logits.shape[1] - 1]
        return fmean(peaks) if self.text and peaks else 0.0

    @property
    def doubt(self) -> str | None:
        return None if self.text.strip() else f"no {self.unit}s"

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text}

    def describe(self) -> str:
        return self.text


class Sequences(Task):
    """The base of such tasks. One names itself and its column, and gives `units` and the `separator` between them."""

    separator: ClassVar[str]
    input_shape = (3 * len(MODEL_POINTS),)
    metric = "score"
    per_frame = True
    stream_hold = 2.0  # a beginner holds a letter for a second or more

    @property
    def num_classes(self) -> int:
        return len(self.labels) + 1

    def frames_needed(self, truth: str) -> int:
        # CTC needs a blank between equal neighbours.
        units = self.units(truth)
        return len(units) + sum(first == second for first, second in pairwise(units))

    def to_inputs(self, clip: Clip) -> NDArray[np.float32]:
        return clip.take(_INPUT_POINTS, axis=1).reshape(len(clip), *self.input_shape)

    def from_logits(self, logits: Logits, calibration: Calibration = UNCALIBRATED) -> PhrasePrediction:
        return self._prediction((best for best, _ in groupby(logits.argmax(-1).tolist())), logits)

    def from_outputs(self, outputs: Mapping[str, Logits], calibration: Calibration = UNCALIBRATED) -> PhrasePrediction:
        # An export of fixed shapes pads its outputs with zeros, and its logits with PADDING_LOGIT.
        rows = outputs["outputs"][outputs["outputs"].any(-1)]
        return self._prediction(rows.argmax(-1).tolist(), self.without_padding(outputs["logits"]))

    def without_padding(self, logits: Logits) -> Logits:
        return logits[~(logits[:, 0] < PADDING_LOGIT / 2)]

    def search(self, logits: Logits, beam_width: int) -> PhrasePrediction:
        """Decode with a beam, which sums over the alignments of each text."""
        characters, silent = np.split(log_softmax(logits), [len(self.labels)], axis=-1)
        best = beam_search(characters, np.logaddexp.reduce(silent, -1), beam_width)
        return self._prediction(best, logits)

    def measure(self, predictions: Iterable[PhrasePrediction], truths: Sequence[str]) -> dict[str, float]:
        from rapidfuzz.distance import Levenshtein  # not part of an install for prediction alone

        meant = list(map(self.units, truths))
        guessed = (self.units(guess.text) for guess in predictions)
        edits = sum(Levenshtein.distance(*pair) for pair in zip(guessed, meant, strict=True))
        return {"score": 1 - edits / max(sum(map(len, meant)), 1)}

    def _prediction(self, indices: Iterable[int], logits: Logits) -> PhrasePrediction:
        text = self.separator.join(self.labels[index] for index in indices if index < len(self.labels))
        return PhrasePrediction(text, logits, self.unit)
