"""Running `fit` through the phases of a recipe, on any strategy."""

import logging
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import keras
import pandas as pd
import tensorflow as tf

from slr_tf.core.errors import InputError
from slr_tf.models import LandmarkModel
from slr_tf.recipes import Recipe
from slr_tf.records import Records
from slr_tf.runs.checkpoint import Checkpoint, TrainingState
from slr_tf.training.building import build_model
from slr_tf.training.callbacks import DivergedError, TrackState, Validation, WithinRun
from slr_tf.training.pipeline import Pipeline, batching, evaluation_data, training_rows
from slr_tf.training.progress import Progress

logger = logging.getLogger(__name__)


class Phase(NamedTuple):
    """Some epochs over the same clips."""

    epochs: range
    rows: pd.DataFrame
    steps_per_epoch: int


def plan_phases(recipe: Recipe, records: Records) -> list[Phase]:
    """The epochs with supplemental clips, if there are any, and then those without."""
    switch = round(recipe.epochs * recipe.supplemental_share) if records.select("train").supplemental.any() else 0
    spans = (range(switch), training_rows(records)), (range(switch, recipe.epochs), training_rows(records, False))
    return [Phase(epochs, rows, batching(len(rows), recipe.batch_size)[0]) for epochs, rows in spans if epochs]


class Training:
    """One training of a recipe: its `model`, its `state` so far, and its `validation` if there is a val split."""

    def __init__(
        self, recipe: Recipe, records: Records, strategy: tf.distribute.Strategy, resume_from: Checkpoint | None = None
    ) -> None:
        self._recipe, self._records, self._strategy = recipe, records, strategy
        self.state, self.validation, self.diverged = TrainingState(), None, False
        with strategy.scope():
            self._phases = plan_phases(recipe, records)
            self._steps = [phase.steps_per_epoch for phase in self._phases for _ in phase.epochs]
            # A checkpoint brings its own weights, so going on needs no download.
            to_build = recipe.replace(pretrained=False) if resume_from else recipe
            self.model = build_model(to_build, records, sum(self._steps))
            self.model.optimizer.build(self.model.trainable_variables)
            self._pipeline = Pipeline(recipe, records)
            val_data = evaluation_data(recipe, records, "val") if records.has("val") else None
        _warn_of_long_phrases(self.model, records)
        if val_data is not None:
            self.validation = Validation(self.model, val_data, records.select("val").label.tolist())
        if resume_from:
            self.state = resume_from.restore(self.model)
            logger.info("Going on after epoch %d.", len(self.state.history))
        done, replicas = len(self.state.history), strategy.num_replicas_in_sync
        if strategy.reduce("SUM", strategy.run(lambda: tf.constant(done)), None) != done * replicas:
            raise InputError("the workers found different checkpoints; every one must be able to read the run's folder")

    def fit(self, callbacks: Sequence[keras.callbacks.Callback]) -> None:
        """Train to the end, and leave the kept weights in the model. The `callbacks` see one training, not phases."""
        # The best epoch of a pruned run would be one from before the pruning.
        keep_best = self._recipe.keep == "best" and self.validation is not None and not self._recipe.sparsity
        progress = Progress(self.state, self._steps)
        callbacks = [
            keras.callbacks.LambdaCallback(on_epoch_end=self._log_learning_rate),
            *filter(None, [self.validation]),
            TrackState(self.state, keep_best),
            *callbacks,
            progress,
        ]
        whole_run = keras.callbacks.CallbackList(
            callbacks, model=self.model, epochs=self._recipe.epochs, steps=self._steps[0], verbose=0
        )
        self.model.stop_training = False
        with closing(progress), self._records.reading():
            whole_run.on_train_begin()
            try:
                for phase in self._phases:
                    self._fit_phase(phase, WithinRun(callbacks))
            except DivergedError:
                self.diverged = True
            whole_run.on_train_end(self.state.history[-1] if self.state.history else None)
        if self.state.history:
            self.model.set_weights(self.state.kept_weights)

    def _fit_phase(self, phase: Phase, callbacks: WithinRun) -> None:
        first = max(phase.epochs.start, len(self.state.history))
        if first >= phase.epochs.stop or self.model.stop_training:
            return
        # An epoch's seed depends on its number alone, so a resumed run sees what an unbroken one would have.
        seeds = tf.data.Dataset.random(self._recipe.seed, rerandomize_each_iteration=False).skip(first)
        self.model.fit(
            self._strategy.distribute_datasets_from_function(partial(self._pipeline.training, phase.rows, seeds)),
            initial_epoch=first,
            epochs=phase.epochs.stop,
            steps_per_epoch=phase.steps_per_epoch,
            callbacks=[callbacks],
            shuffle=False,
            verbose=0,
        )

    def _log_learning_rate(self, epoch: int, logs: dict[str, Any]) -> None:
        logs["learning_rate"] = float(self.model.optimizer.learning_rate)


def _warn_of_long_phrases(model: LandmarkModel, records: Records) -> None:
    rows = records.trained
    if count := (rows.label.map(records.task.frames_needed) > model.logit_frames(rows.frames.to_numpy())).sum():
        logger.warning("%d phrases are too long for their frames at this network's frame rate, and add no loss.", count)
