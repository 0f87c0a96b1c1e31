"""What every task says about itself, so that no other file has to ask which task it has."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import Clip
from slr_tf.core.text import as_name

Logits = NDArray[np.float32]
RunExport = Callable[[Clip], Mapping[str, Logits]]  # gives an exported model's named outputs
LabelledClips = Iterable[tuple[Clip, str]]


@dataclass(frozen=True)
class Calibration:
    """`temperature` divides the logits before a softmax. An answer less probable than `threshold` is doubtful.

    If a hand was seen in only a few frames, the answer must also be more probable than `glimpse_threshold`.
    The classes in `ignored` are never trusted answers. `held_shapes` says that the model learned from single frames.
    """

    temperature: float = 1.0
    threshold: float = 0.0
    glimpse_threshold: float = 0.0
    ignored: tuple[int, ...] = ()
    held_shapes: bool = False


UNCALIBRATED = Calibration()


@dataclass(frozen=True)
class Task(ABC):
    """A kind of recognition. The class says how its data sets are read, and an instance has the labels.

    Each task has its own dataclass for predictions. `str` of one is its answer, and `describe` tells a person more.

    Args:
        labels: What the classes stand for, in the order of the user's label map.
    """

    labels: tuple[str, ...]

    name: ClassVar[str]  # in records, runs and exports
    description: ClassVar[str]  # in messages
    unit: ClassVar[str]  # what one label is called in messages

    column: ClassVar[str]  # the column of an index that holds each clip's text
    column_aliases: ClassVar[tuple[str, ...]] = ()  # other names for it, in order of preference
    keeps_spaces: ClassVar[bool] = False  # whether spaces are labels, so that cells and the map are not trimmed
    label_map: ClassVar[str]  # the name of the file that gives the order of the labels
    supplemental_index: ClassVar[str | None] = None  # the name of a second index, of clips that are only trained on

    input_shape: ClassVar[tuple[int, ...]]  # of one frame of `to_inputs`
    metric: ClassVar[str]  # the key of `measure` by which models are compared
    per_frame: ClassVar[bool]  # whether a clip's logits are [frames, classes] and give a sequence, not [classes]
    default_recipe: ClassVar[str]
    stream_hold: ClassVar[float] = 0.8  # the seconds of stillness after which a `Stream` ends an utterance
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

    @staticmethod
    def spell(text: str, mapped: Collection[str] = ()) -> str:
        """One spelling for texts that look the same. `mapped` are the labels of the data set's map, if it has one."""
        return as_name(text)

    def check_labels(self, used: set[str], folder: Path, has_map: bool) -> None:  # noqa: B027
        """Refuse, or warn of, labels that look like a mistake. `used` are those that the clips in `folder` have."""

    def encode(self, truth: str) -> list[int] | None:
        """The class indices of a clip's text, or None if the labels cannot express it."""
        units = self.units(truth)
        return [self.indices[unit] for unit in units] if all(unit in self.indices for unit in units) else None

    def classes_to_ignore(self, labels: Iterable[str]) -> tuple[int, ...]:
        """The classes of some labels that a user wants no answers for."""
        spelled = [self.spell(label) for label in ([labels] if isinstance(labels, str) else labels)]
        if spelled and self.per_frame:
            raise InputError(f"only isolated signs can be ignored, and this model recognises {self.description}")
        if unknown := [label for label in spelled if label not in self.indices]:
            raise InputError(f"there is no {self.unit} {unknown[0]!r} to ignore")
        return tuple(sorted({self.indices[label] for label in spelled}))

    def frames_needed(self, truth: str) -> int:
        """The fewest frames of logits that can express a clip's text."""
        return 1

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

    def search(self, logits: Logits, beam_width: int) -> Any:
        """The prediction that a beam search finds. Only logits that are `per_frame` leave anything to search."""
        return self.from_logits(logits)

    def submission_files(self) -> dict[str, str]:
        """What the competition wants in submission.zip beside the model."""
        return {}

    def untrained(self, truths: Iterable[str]) -> list[int]:
        """The classes that a model should never answer, if it was trained on clips with these labels."""
        return []

    def refine_calibration(self, calibration: Calibration, run: RunExport, examples: LabelledClips) -> Calibration:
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
