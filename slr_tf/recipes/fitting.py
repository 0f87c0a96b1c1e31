"""Running `fit` through the phases of a recipe, on any strategy."""

import logging
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

import tensorflow as tf

from slr_tf.errors import blaming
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
        # A checkpoint brings its own weights, so going on needs no download.
        model = (recipe.replace(pretrained=False) if resume_from else recipe).build_model(records)
        model.optimizer.build(model.trainable_variables)
        phases = recipe.phases(records)
        pipeline = recipe.pipeline(records)
    validator = None
    if records.has("val"):
        rows = records.select("val")
        validator = Validator(model, pipeline.evaluation(rows), rows.label.tolist())
    monitor = Monitor(validator, listeners)
    monitor.set_model(model)
    if resume_from:
        resume_from.restore(monitor)
        logger.info("Going on after epoch %d.", len(monitor.history))

    done = len(monitor.history)
    steps = [phase.steps_per_epoch for phase in phases for _ in phase.epochs]
    # An epoch's seed depends on its number alone, so a resumed run sees what an unbroken one would have.
    seeds = tf.data.Dataset.random(recipe.seed, rerandomize_each_iteration=False)
    with (
        closing(Progress(monitor, recipe.epochs, sum(steps), sum(steps[:done]))) as progress,
        blaming(records.path, tf.errors.DataLossError),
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
