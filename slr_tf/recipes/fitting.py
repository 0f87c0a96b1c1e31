"""Running `fit` through the phases of a recipe, on any strategy."""

import logging
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

import tensorflow as tf

from slr_tf.core.errors import InputError
from slr_tf.recipes.recipe import Recipe
from slr_tf.records import Records
from slr_tf.training.checkpoint import Checkpoint
from slr_tf.training.monitor import Monitor, Validator
from slr_tf.training.progress import Progress

logger = logging.getLogger(__name__)


def fit_recipe(
    recipe: Recipe,
    records: Records,
    strategy: tf.distribute.Strategy,
    listeners: Sequence[Callable[[Monitor], None]] = (),
    resume_from: Checkpoint | None = None,
) -> Monitor:
    """Train, and return the monitor, which holds the model, its history and the weights to keep."""
    with strategy.scope():
        phases = recipe.phases(records)
        steps = [phase.steps_per_epoch for phase in phases for _ in phase.epochs]
        # A checkpoint brings its own weights, so going on needs no download.
        model = (recipe.replace(pretrained=False) if resume_from else recipe).build_model(records, sum(steps))
        model.optimizer.build(model.trainable_variables)
        pipeline = recipe.pipeline(records)
    rows = records.trained
    if short := (rows.label.map(records.task.frames_needed) > model.logit_frames(rows.frames.to_numpy())).sum():
        logger.warning("%d phrases are too long for their frames at this network's frame rate, and add no loss.", short)
    validator = None
    if records.has("val"):
        rows = records.select("val")
        validator = Validator(model, pipeline.evaluation(rows), rows.label.tolist())
    # The best epoch of a pruned run would be one from before the pruning.
    monitor = Monitor(validator, listeners, recipe.keep == "best" and not recipe.sparsity)
    monitor.set_model(model)
    if resume_from:
        resume_from.restore(monitor)
        logger.info("Going on after epoch %d.", len(monitor.history))

    done = len(monitor.history)
    if strategy.reduce("SUM", strategy.run(lambda: tf.constant(done)), None) != done * strategy.num_replicas_in_sync:
        raise InputError("the workers found different checkpoints; every one must be able to read the run's folder")
    # An epoch's seed depends on its number alone, so a resumed run sees what an unbroken one would have.
    seeds = tf.data.Dataset.random(recipe.seed, rerandomize_each_iteration=False)
    with (
        closing(Progress(monitor, recipe.epochs, sum(steps), sum(steps[:done]))) as progress,
        records.reading(),
    ):
        for phase in phases:
            first = max(phase.epochs.start, done)
            if first < phase.epochs.stop and not monitor.diverged:
                model.fit(
                    strategy.distribute_datasets_from_function(
                        partial(pipeline.training, phase.rows, seeds.skip(first))
                    ),
                    initial_epoch=first,
                    epochs=phase.epochs.stop,
                    steps_per_epoch=phase.steps_per_epoch,
                    callbacks=[monitor, progress],
                    shuffle=False,
                    verbose=0,
                )
    return monitor
