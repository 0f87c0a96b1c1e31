"""records -> augment -> features -> mix and mask, as one graph-mode tf.data pipeline."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
import tensorflow as tf

from slr_tf.augment import Random
from slr_tf.batches import FeatureBatch
from slr_tf.batches.batch import NO_LABEL
from slr_tf.core.errors import InputError
from slr_tf.recipes import Recipe
from slr_tf.records import Records
from slr_tf.records.source import Source, decode
from slr_tf.training.class_weights import class_weights_for
from slr_tf.training.devices import DeviceSettings
from slr_tf.training.distillation import Teacher
from slr_tf.training.objectives import objective_for

# Nothing here branches on a tensor, and AutoGraph's rewriting takes seconds.
do_not_convert = tf.autograph.experimental.do_not_convert
# XLA compiles once for each shape, so lengths are padded to a multiple of this.
_XLA_SHAPE_STEP = 32


def training_data(recipe: Recipe, records: Records, supplemental: bool) -> tf.data.Dataset:
    """One epoch, shuffled and augmented anew on each pass."""
    seeds = tf.data.Dataset.random(recipe.seed, rerandomize_each_iteration=True).take(1)
    return Pipeline(recipe, records).training(training_rows(records, supplemental), seeds)


def evaluation_data(recipe: Recipe, records: Records, split: str) -> tf.data.Dataset:
    """Every clip of a split once, unchanged, in the order of `records.select`."""
    pipeline, rows = Pipeline(recipe, records, training=False), records.select(split)
    examples = records.examples(rows).apply(tf.data.experimental.assert_cardinality(len(rows)))
    return _finish(examples.batch(recipe.batch_size), lambda clips: pipeline.prepare({"clips": clips}, Random(0)))


def training_rows(records: Records, supplemental: bool = True) -> pd.DataFrame:
    """The clips of the train split that can be trained on."""
    rows = records.select("train")
    rows = rows[rows.label.map(records.task.encode).notna() & (supplemental | ~rows.supplemental)]
    if rows.empty:
        raise InputError(f"{records.path}: no clip of the train split has a label that the map can express")
    return rows


class Pipeline:
    """Makes a recipe's batches of (inputs, targets), with a weight for each clip if there are class weights."""

    def __init__(self, recipe: Recipe, records: Records, training: bool = True) -> None:
        recipe.check(records)
        self.recipe, self.records, self.preprocessor = recipe, records, recipe.build_preprocessor()
        self.augmentations = recipe.augmentations if training and recipe.augment else ()
        self.feature_augmentations = recipe.feature_augmentations if training and recipe.augment else ()
        has_teacher = training and recipe.teachers
        self.teacher = Teacher(recipe.teachers, records.task, recipe.distillation_temperature) if has_teacher else None
        self.class_weights = class_weights_for(recipe, records.task) if training else None
        self.few_shapes = DeviceSettings.choose(recipe.xla, recipe.precision).xla

    def training(
        self, rows: pd.DataFrame, seeds: tf.data.Dataset, context: tf.distribute.InputContext | None = None
    ) -> tf.data.Dataset:
        """One shuffled, augmented epoch for each of `seeds`. With a `context`, one worker's share of the batches."""
        context = context or tf.distribute.InputContext()
        steps, size = batching(len(rows), self.recipe.batch_size, context.num_replicas_in_sync)
        with_donors = any(getattr(step, "needs_donors", False) for step in self.augmentations)
        source = Source(self.records, rows, size, with_donors, self.recipe.batch_by_length)

        def epoch(seed: tf.Tensor) -> tf.data.Dataset:
            batches = source.epoch(seed).take(steps * context.num_replicas_in_sync).enumerate()
            return batches.map(lambda number, serialized: (serialized, tf.stack([seed, number])))

        # Workers agree on the order, and each takes its share before the costly decoding.
        batches = seeds.flat_map(do_not_convert(epoch)).shard(context.num_input_pipelines, context.input_pipeline_id)
        if (epochs := int(seeds.cardinality())) > 0:
            total = epochs * steps * context.num_replicas_in_sync // context.num_input_pipelines
            batches = batches.apply(tf.data.experimental.assert_cardinality(total))
        return _finish(batches, lambda serialized, seed: self.prepare(serialized, Random(seed)))

    def prepare(self, serialized: dict[str, tf.Tensor], random: Random) -> tuple[Any, ...]:
        """One batch, from its serialised examples."""
        batch = decode(serialized, self.records.manifest.points, self.preprocessor.points)
        if self.augmentations and self.preprocessor.max_input_frames:
            batch = replace(batch, clips=batch.clips.truncated(self.preprocessor.max_input_frames))
        for augment in self.augmentations:
            batch = augment(batch, random)
        labels = _round_up(batch.labels, NO_LABEL) if self.few_shapes else batch.labels
        featured = FeatureBatch(
            **self.preprocessor(batch.clips.frames, batch.clips.length),
            targets=objective_for(self.records.task).targets(labels),
            soft_targets=self.teacher(batch.clips) if self.teacher else None,
        )
        for mix in self.feature_augmentations:
            featured = mix(featured, random)

        inputs = {"features": featured.features, "length": featured.length}
        if self.few_shapes and self.preprocessor.variable_length:
            inputs["features"] = _round_up(featured.features, 0)
        if featured.soft_targets is not None:
            inputs["soft_targets"] = featured.soft_targets
        if self.class_weights is None:
            return inputs, featured.targets
        return inputs, featured.targets, tf.linalg.matvec(featured.targets, self.class_weights)


def batching(clips: int, batch_size: int, replicas: int | None = None) -> tuple[int, int]:
    """The steps in an epoch, and the clips that each replica takes in a step. By default, for the current strategy."""
    replicas = replicas or tf.distribute.get_strategy().num_replicas_in_sync
    size = max(min(batch_size, clips) // replicas, 1)
    return clips // (size * replicas), size


def _finish(batches: tf.data.Dataset, prepare: Callable[..., Any]) -> tf.data.Dataset:
    options = tf.data.Options()
    # Sharding by file, the default under a multi-worker `fit`, would undo the count of steps.
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
    # Batches are prepared side by side, so splitting each small operation between threads only adds cost.
    options.threading.max_intra_op_parallelism = 1
    prepared = batches.map(do_not_convert(prepare), tf.data.AUTOTUNE)
    return prepared.prefetch(2).with_options(options)


def _round_up(values: tf.Tensor, filler: int) -> tf.Tensor:
    padding = [[0, 0], [0, -tf.shape(values)[1] % _XLA_SHAPE_STEP]] + [[0, 0]] * (values.shape.rank - 2)
    return tf.ensure_shape(tf.pad(values, padding, constant_values=filler), [None, None, *values.shape[2:]])
