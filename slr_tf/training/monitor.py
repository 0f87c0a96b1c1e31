"""What happens after each epoch: validation, the history, and the choice of weights to keep."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from slr_tf.models import LandmarkModel
from slr_tf.tasks.task import Logits


class Validator:
    """Scores a model on fixed clips, by the same code that scores an exported one."""

    def __init__(self, model: LandmarkModel, dataset: tf.data.Dataset, truths: Sequence[str]) -> None:
        self._task, self._dataset, self._truths = model.task, dataset, truths

        @tf.function(input_signature=dataset.element_spec, autograph=False)
        def step(inputs: dict[str, tf.Tensor], targets: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            logits = model(inputs, training=False)
            return logits, tf.reduce_sum(model.loss.call(targets, logits))

        self._step = step

    def __call__(self) -> tuple[dict[str, float], list[Logits]]:
        """The loss and the task's metrics, and each clip's logits if they are one row. Per-frame ones are too many."""
        kept: list[Logits] = []
        losses: list[float] = []

        def predictions() -> Iterator[Any]:
            for batch in self._dataset:
                rows, loss = self._step(*batch)
                losses.append(float(loss))
                kept.extend(rows.numpy() if rows.ndim == 2 else [])
                yield from (self._task.from_logits(self._task.without_padding(row)) for row in rows.numpy())

        metrics = self._task.measure(predictions(), self._truths)
        return {"loss": sum(losses) / len(self._truths), **metrics}, kept


class Monitor(keras.callbacks.Callback):
    """Keeps the weights of the epoch that validates best (the later of equals), or without `keep_best` the last.

    It stops training at a loss or weight that is not finite. After each good epoch it calls its `listeners`.
    """

    def __init__(
        self, validator: Validator | None, listeners: Sequence[Callable[["Monitor"], None]] = (), keep_best: bool = True
    ) -> None:
        super().__init__()
        self.validator, self.listeners = validator, listeners
        self.keep_best = keep_best and validator is not None
        self.history: list[dict[str, float]] = []
        self.kept_epoch = 0
        self.kept_weights: list[np.ndarray] = []
        self.diverged = False

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if not math.isfinite(logs["loss"]):
            self.model.stop_training = True

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        weights = self.model.get_weights()
        row = {"epoch": epoch + 1, **logs, "learning_rate": float(self.model.optimizer.learning_rate)}
        if self.validator and math.isfinite(row["loss"]):
            row |= {f"val_{name}": value for name, value in self.validator()[0].items()}
        if not all(np.isfinite(values).all() for values in (list(row.values()), *weights)):
            self.diverged = self.model.stop_training = True
            return
        self.history.append(row)
        metric = f"val_{self.model.task.metric}"
        if not self.keep_best or row[metric] >= max(earlier[metric] for earlier in self.history):
            self.kept_epoch, self.kept_weights = epoch + 1, weights
        for listen in self.listeners:
            listen(self)
