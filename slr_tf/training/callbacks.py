"""The Keras callbacks that validate, keep the history and the best weights, and join the phases of a run."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from slr_tf.models import LandmarkModel
from slr_tf.runs.checkpoint import TrainingState
from slr_tf.tasks.task import Logits


class DivergedError(Exception):
    """A loss or a weight is not finite. Raising it keeps every later callback from saving that epoch."""


class Validation(keras.callbacks.Callback):
    """Adds "val_loss" and the task's metrics to each epoch's logs, by the same code that scores an exported model."""

    def __init__(self, model: LandmarkModel, dataset: tf.data.Dataset, truths: Sequence[str]) -> None:
        super().__init__()
        self._task, self._dataset, self._truths = model.task, dataset, truths

        @tf.function(input_signature=dataset.element_spec, autograph=False)
        def step(inputs: dict[str, tf.Tensor], targets: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            logits = model(inputs, training=False)
            return logits, tf.reduce_sum(model.loss.call(targets, logits))

        self._step = step

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs.update({f"val_{name}": value for name, value in self.score()[0].items()})

    def score(self) -> tuple[dict[str, float], list[Logits]]:
        """The loss and the task's metrics, and each clip's logits. Per-frame logits are too large to keep."""
        kept: list[Logits] = []
        losses: list[float] = []

        def predictions() -> Iterator[Any]:
            for batch in self._dataset:
                rows, loss = self._step(*batch)
                losses.append(float(loss))
                kept.extend([] if self._task.per_frame else rows.numpy())
                yield from (self._task.from_logits(self._task.without_padding(row)) for row in rows.numpy())

        metrics = self._task.measure(predictions(), self._truths)
        return {"loss": sum(losses) / len(self._truths), **metrics}, kept


class TrackState(keras.callbacks.Callback):
    """Adds each epoch to `state`, and stops at a loss or weight that is not finite.

    It keeps the weights of the last epoch, or with `keep_best` of the latest that has the best validation score.
    """

    def __init__(self, state: TrainingState, keep_best: bool) -> None:
        super().__init__()
        self._state, self._keep_best = state, keep_best

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if not math.isfinite(logs["loss"]):
            raise DivergedError

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        state, weights = self._state, self.model.get_weights()
        if not all(np.isfinite(values).all() for values in (list(logs.values()), *weights)):
            raise DivergedError
        state.history.append({"epoch": epoch + 1, **logs})
        metric = f"val_{self.model.task.metric}"
        if not self._keep_best or logs[metric] >= max(row[metric] for row in state.history):
            state.kept_epoch, state.kept_weights = epoch + 1, weights


class TrackEarlyStopping(keras.callbacks.Callback):
    """Comes after an EarlyStopping. It carries its counts through a checkpoint, and keeps the weights it restores."""

    def __init__(self, state: TrainingState, stopping: keras.callbacks.EarlyStopping) -> None:
        super().__init__()
        self._state, self._stopping = state, stopping

    def on_train_begin(self, logs: Any = None) -> None:
        if saved := self._state.early_stopping.get(self._stopping.monitor):
            vars(self._stopping).update(saved, best_weights=self._state.kept_weights)
            self.model.stop_training |= saved["stopped_epoch"] > 0

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        state, stopping = self._state, self._stopping
        if stopping.monitor in logs and epoch >= stopping.start_from_epoch:
            counts = ("best", "best_epoch", "wait", "stopped_epoch")
            state.early_stopping[stopping.monitor] = {name: getattr(stopping, name) for name in counts}
            if stopping.restore_best_weights:
                state.kept_epoch, state.kept_weights = stopping.best_epoch + 1, stopping.best_weights


class WithinRun(keras.callbacks.CallbackList):
    """A run's callbacks, for one of its calls to `fit`. They have their model, and begin and end with the whole run."""

    def set_model(self, model: keras.Model) -> None: ...

    def on_train_begin(self, logs: Any = None) -> None: ...

    def on_train_end(self, logs: Any = None) -> None: ...

    def set_params(self, params: dict[str, Any]) -> None:
        for callback in self.callbacks:
            callback.set_params(params | {"epochs": callback.params["epochs"]})
