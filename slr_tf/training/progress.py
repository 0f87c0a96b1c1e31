"""Showing how a run goes: on standard error, and in TensorBoard."""

import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf
from tqdm import tqdm

from slr_tf.core.errors import needing_extra
from slr_tf.runs.checkpoint import TrainingState


class Progress(keras.callbacks.Callback):
    """A bar over all the steps of a run on a terminal, and everywhere a line per epoch. Both give the time left."""

    def __init__(self, state: TrainingState, steps_of_epochs: list[int]) -> None:
        super().__init__()
        self._state, self._epochs = state, len(steps_of_epochs)
        total, self._left = sum(steps_of_epochs), sum(steps_of_epochs[len(state.history) :])
        self._counter = tqdm(total=total, initial=total - self._left, unit="step", leave=False, disable=None)
        self._steps = 0
        self._start = 0.0

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        # Timed from the end of the first step, which also traces the graph.
        self._start = self._start or time.monotonic()
        self._steps += 1
        self._counter.update()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        row = self._state.history[-1]
        figures = "  ".join(f"{name} {row[name]:.4f}" for name in row if name not in ("epoch", "learning_rate"))
        left = (time.monotonic() - self._start) / self._steps * (self._left - self._steps)
        tqdm.write(f"Epoch {epoch + 1}/{self._epochs}  {figures}  ({tqdm.format_interval(left)} left)", sys.stderr)

    def close(self) -> None:
        self._counter.close()


class TensorBoardLog(keras.callbacks.Callback):
    """Writes each row of the history, under the names and epoch numbers of history.csv."""

    def __init__(self, state: TrainingState, folder: Path) -> None:
        super().__init__()
        with needing_extra("tensorboard"):
            import tensorboard  # noqa: F401  (tf.summary is implemented there)
        self._state, self._folder = state, folder

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        with closing(tf.summary.create_file_writer(str(self._folder))) as writer, writer.as_default(epoch + 1):
            for name, value in self._state.history[-1].items():
                if name != "epoch":
                    tf.summary.scalar(name, value)
