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
from slr_tf.training.monitor import Monitor


class Progress(keras.callbacks.Callback):
    """A bar over all the steps of a run on a terminal, and everywhere a line per epoch. Both give the time left."""

    def __init__(self, monitor: Monitor, epochs: int, total_steps: int, steps_done: int) -> None:
        super().__init__()
        self._monitor, self._epochs = monitor, epochs
        self._left = total_steps - steps_done
        self._counter = tqdm(total=total_steps, initial=steps_done, unit="step", leave=False, disable=None)
        self._steps = 0
        self._start: float | None = None

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        # Timed from the end of the first step, which also traces the graph.
        self._start = self._start or time.monotonic()
        self._steps += 1
        self._counter.update()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self._monitor.diverged or self._start is None:
            return
        row = self._monitor.history[-1]
        figures = "  ".join(
            f"{name} {value:.4f}" for name, value in row.items() if name not in ("epoch", "learning_rate")
        )
        left = (time.monotonic() - self._start) / self._steps * (self._left - self._steps)
        tqdm.write(f"Epoch {epoch + 1}/{self._epochs}  {figures}  ({tqdm.format_interval(left)} left)", sys.stderr)

    def close(self) -> None:
        self._counter.close()


class TensorBoardLog:
    """A listener that writes each row of the history."""

    def __init__(self, folder: Path) -> None:
        with needing_extra("tensorboard"):
            import tensorboard  # noqa: F401  (tf.summary is implemented there)
        self._folder = folder

    def __call__(self, monitor: Monitor) -> None:
        row = dict(monitor.history[-1])
        epoch = int(row.pop("epoch"))
        with closing(tf.summary.create_file_writer(str(self._folder))) as writer, writer.as_default(epoch):
            for name, value in row.items():
                tf.summary.scalar(name, value)
