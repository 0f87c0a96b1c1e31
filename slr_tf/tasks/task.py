"""What every task says about itself, so that no other file has to ask which task it has."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from slr_tf.core.landmarks import Clip

TaskName = Literal["signs", "phrases"]
Logits = NDArray[np.float32]


@dataclass(frozen=True)
class Calibration:
    """`temperature` divides the logits before a softmax. An answer less probable than `threshold` is doubtful.

    If a hand was seen in only a few frames, the answer must also be more probable than `glimpse_threshold`.
    """

    temperature: float = 1.0
    threshold: float = 0.0
    glimpse_threshold: float = 0.0


UNCALIBRATED = Calibration()


@dataclass(frozen=True)
class Task(ABC):
    """A kind of recognition, with its labels in the order of the user's map.

    Predictions are dataclasses of each task's own; `str` of one is its answer, and `describe` tells a person more.
    """

    labels: tuple[str, ...]

    name: ClassVar[TaskName]
    input_shape: ClassVar[tuple[int, ...]]  # of one frame of `to_inputs`
    metric: ClassVar[str]  # the key of `measure` by which models are compared
    per_frame: ClassVar[bool]  # whether a clip's logits are [frames, classes] and give a sequence, not [classes]
    default_recipe: ClassVar[str]
    # The limits of the task's competition: the time for a clip, and the version of TFLite that runs a submission.
    submission_milliseconds: ClassVar[float] = math.inf
    submission_runtime: ClassVar[tuple[int, int, int]] = (2, 14, 0)

    @cached_property
    def indices(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.labels)}

    @property
    @abstractmethod
    def num_classes(self) -> int:
        """The width of a network's logits."""

    @staticmethod
    @abstractmethod
    def units(text: str) -> list[str]:
        """The labels that a clip's text or an answer consists of. Edits are counted in these."""

    @abstractmethod
    def encode(self, truth: str) -> list[int] | None:
        """The class indices of a clip's label, or None if the labels cannot express it."""

    @abstractmethod
    def frames_needed(self, truth: str) -> int:
        """The fewest frames of logits that can express a clip's label."""

    @abstractmethod
    def to_inputs(self, clip: Clip) -> NDArray[np.float32]:
        """A clip [frames, 543, 3] in the form that the competition feeds to a model."""

    @abstractmethod
    def from_logits(self, logits: Logits, calibration: Calibration = UNCALIBRATED) -> Any:
        """The prediction for one clip's logits."""

    @abstractmethod
    def from_outputs(self, outputs: Mapping[str, Logits], calibration: Calibration = UNCALIBRATED) -> Any:
        """The prediction for the named outputs of an exported model."""

    @abstractmethod
    def measure(self, predictions: Iterable[Any], truths: Sequence[str]) -> dict[str, float]:
        """The task's metrics, as fractions. No prediction is kept once it has been counted."""

    @abstractmethod
    def submission_files(self) -> dict[str, str]:
        """What the competition wants in submission.zip beside the model."""

    def untrained(self, truths: Iterable[str]) -> list[int]:
        """The classes that a model should never answer, if it was trained on clips with these labels."""
        return []

    def refine_calibration(
        self,
        calibration: Calibration,
        run: Callable[[Clip], Mapping[str, Logits]],
        examples: Iterable[tuple[Clip, str]],
    ) -> Calibration:
        """With whatever can only be measured by running an export on some labelled clips."""
        return calibration

    def without_padding(self, logits: Logits) -> Logits:
        """One clip's row of a batch of logits, as it would be had the clip been alone."""
        return logits

    def score(self, logits: Sequence[Logits], truths: Sequence[str]) -> float:
        """The main metric of some clips' logits."""
        return self.measure([self.from_logits(row) for row in logits], truths)[self.metric]


def log_softmax(logits: Logits) -> Logits:
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
