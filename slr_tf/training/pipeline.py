"""records -> augment -> features -> mix and mask, as one graph-mode tf.data pipeline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf

from slr_tf.augment import Random
from slr_tf.batches import Batch, Clips, FeatureBatch
from slr_tf.batches.batch import NO_LABEL
from slr_tf.features import Preprocessor
from slr_tf.records import Records
from slr_tf.records.source import Source, decode
from slr_tf.training.objectives import objective_for

LandmarkStep = Callable[[Batch, Random], Batch]
FeatureStep = Callable[[FeatureBatch, Random], FeatureBatch]

# Nothing here branches on a tensor, and AutoGraph's rewriting takes seconds.
do_not_convert = tf.autograph.experimental.do_not_convert
# XLA compiles once for each shape that it meets.
_XLA_SHAPE_STEP = 32


@dataclass(frozen=True)
class Pipeline:
    """Makes datasets of (inputs, targets), with a weight for each clip if there are `class_weights`."""

    records: Records
    preprocessor: Preprocessor
    batch_size: int
    augmentations: Sequence[LandmarkStep] = ()
    feature_augmentations: Sequence[FeatureStep] = ()
    teacher: Callable[[Clips], tf.Tensor] | None = None
    class_weights: np.ndarray | None = None
    by_length: bool = False
    few_shapes: bool = False

    def training(
        self, rows: pd.DataFrame, seeds: tf.data.Dataset, context: tf.distribute.InputContext | None = None
    ) -> tf.data.Dataset:
        """One shuffled, augmented epoch for each of `seeds`. With a `context`, one worker's share of the batches."""
        context = context or tf.distribute.InputContext()
        steps, size = batching(len(rows), self.batch_size, context.num_replicas_in_sync)
        with_donors = any(getattr(step, "needs_donors", False) for step in self.augmentations)
        source = Source(self.records, rows, size, with_donors, self.by_length)

        def epoch(seed: tf.Tensor) -> tf.data.Dataset:
            batches = source.epoch(seed).take(steps * context.num_replicas_in_sync).enumerate()
            return batches.map(lambda number, serialized: (serialized, tf.stack([seed, number])))

        # Workers agree on the order and part ways before decoding, which is where the work is.
        batches = seeds.flat_map(do_not_convert(epoch)).shard(context.num_input_pipelines, context.input_pipeline_id)
        if (epochs := int(seeds.cardinality())) > 0:
            total = epochs * steps * context.num_replicas_in_sync // context.num_input_pipelines
            batches = batches.apply(tf.data.experimental.assert_cardinality(total))
        return _finish(batches, lambda serialized, seed: self._prepare(serialized, Random(seed)))

    def evaluation(self, rows: pd.DataFrame) -> tf.data.Dataset:
        """Every clip once, unchanged, in the order of `rows`."""
        plain = Pipeline(self.records, self.preprocessor, self.batch_size, few_shapes=self.few_shapes)
        batches = self.records.examples(rows).apply(tf.data.experimental.assert_cardinality(len(rows)))
        return _finish(batches.batch(self.batch_size), lambda clips: plain._prepare({"clips": clips}, Random(0)))

    def _prepare(self, serialized: dict[str, tf.Tensor], random: Random) -> tuple[Any, ...]:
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


def batching(clips: int, batch_size: int, replicas: int = 1) -> tuple[int, int]:
    """The steps in an epoch, and the clips that each replica takes in a step."""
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
