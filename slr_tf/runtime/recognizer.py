"""Predictions from a .tflite file."""

from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.files import PathLike
from slr_tf.core.landmarks import LEFT_HAND, RIGHT_HAND, Clip
from slr_tf.readers.in_memory import as_clip
from slr_tf.tasks.metadata import Metadata

# What LiteRT raises for a damaged model, and what its wrong names or shapes lead to.
_DAMAGE = (ValueError, RuntimeError, LookupError, TypeError, MemoryError)
NO_EMBEDDING = "this model has no embedding; sign models have one if they were taught, or trained after slr_tf 0.1.0"


class Recognizer:
    """An exported model with its labels. Threads may share one, and then run in parallel.

    Args:
        path: A .tflite file that slr_tf exported.
        threads: How many threads one prediction may use.
        beam_width: Above 1, fingerspelling is decoded by beam search, in place of the file's greedy decoding.
    """

    def __init__(self, path: PathLike, *, threads: int = 1, beam_width: int = 1) -> None:
        self.metadata = Metadata.read(path)
        self.task, self._path = self.metadata.task, path
        if beam_width < 1 or threads < 1:
            raise InputError("the beam width and the number of threads must be at least 1")
        if beam_width > 1 and not self.task.per_frame:
            raise InputError(
                f"{path}: beam search is for fingerspelling, and this model recognises {self.task.description}"
            )
        self._beam_width, self._threads = beam_width, threads
        with blaming(path), open(path, "rb") as file:
            self._content = file.read()
        self._damaged = f"{path}: LiteRT cannot run this model, so it is damaged; copy or export it again"
        # An interpreter serves one call at a time, so there are as many as there have been calls at once.
        self._idle: SimpleQueue[Any] = SimpleQueue()
        with blaming(self._damaged, *_DAMAGE):
            self._idle.put(self._new_runner())

    @property
    def labels(self) -> tuple[str, ...]:
        return self.task.labels

    def predict(self, clip: Any) -> Any:
        """Recognise a clip [frames, 543, 3] that is NaN where a point is missing, or a list of MediaPipe results.

        Returns a `SignPrediction`, with `label`, or a `PhrasePrediction`, with `text`.
        """
        if not self.labels:
            raise InputError(f"{self._path}: this model knows no signs yet; add some with `slr-tf teach`")
        clip = as_clip(clip)
        outputs = self.outputs(clip)
        with blaming(self._damaged, *_DAMAGE):
            if "hand_seen" in outputs and not outputs["hand_seen"] and _has_wrist_relative_hand(clip):
                outputs["hand_seen"] = np.ones(1, np.float32)  # exports of 0.1.0 take a wrist at 0 for no hand
            prediction = self.task.from_outputs(outputs, self.metadata.calibration)
        if self._beam_width > 1 and len(clip):
            return self.task.search(prediction.logits, self._beam_width)
        return prediction

    def embed(self, clip: Any) -> NDArray[np.float32]:
        """A unit vector. The more alike two clips' signs are, the larger the product of their vectors.

        Args:
            clip: As for `predict`.
        """
        if self.metadata.min_similarity is None:
            raise InputError(f"{self._path}: {NO_EMBEDDING}")
        return self.outputs(as_clip(clip))["embedding"]

    def outputs(self, clip: Clip) -> dict[str, NDArray[np.float32]]:
        """The file's outputs by name.

        Args:
            clip: Landmarks [frames, 543, 3], in float32.
        """
        inputs = pad_inputs(self.task.to_inputs(clip), self.metadata.frames)
        with blaming(self._damaged, *_DAMAGE):
            return self._run(inputs)

    def _new_runner(self) -> Any:
        return Interpreter(model_content=self._content, num_threads=self._threads).get_signature_runner()

    def _run(self, inputs: NDArray[np.float32]) -> dict[str, NDArray[np.float32]]:
        try:
            runner = self._idle.get_nowait()
        except Empty:
            runner = self._new_runner()
        outputs = runner(inputs=inputs)
        self._idle.put(runner)
        return outputs


def _has_wrist_relative_hand(clip: Clip) -> bool:
    hands = clip[:, [LEFT_HAND, RIGHT_HAND]]
    return bool((~hands[:, :, 0].any(-1) & np.nan_to_num(hands).any((2, 3))).any())


def pad_inputs(inputs: NDArray[np.float32], frames: int | None) -> NDArray[np.float32]:
    """For an export of a fixed number of `frames`, if it is one. Inputs of that length count as padded already."""
    if frames is None:
        return inputs
    if len(inputs) > frames:
        raise InputError(f"a clip of {len(inputs)} frames is too long for a model exported with --frames {frames}")
    padded = np.full((frames, *inputs.shape[1:]), np.nan, np.float32)
    padded[: len(inputs)] = inputs
    if len(inputs) == frames:
        padded[~(np.abs(inputs) > 0).reshape(frames, -1).any(1)] = np.nan
    else:
        # -0.0 is a missing point too, and keeps a last frame with nobody in it from being taken for padding.
        padded[: len(inputs)][-1:] = np.where(np.abs(inputs[-1:]) > 0, inputs[-1:], -0.0)
    return padded
