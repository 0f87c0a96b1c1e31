"""Augmentations on features, after the preprocessor."""

from dataclasses import replace

import tensorflow as tf
from pydantic import NonNegativeInt, PositiveInt
from pydantic.dataclasses import dataclass

from slr_tf.augment.augmentation import Augmentation, Positive, Probability, Random
from slr_tf.batches import FeatureBatch


@dataclass(frozen=True)
class Mixup(Augmentation):
    """Blend a clip's features and targets with those of the next clip in the batch.

    Args:
        probability: Each clip's chance of being changed.
        alpha: The other clip's share is drawn from Beta(alpha, alpha).
    """

    alpha: Positive = 1.26

    def __call__(self, batch: FeatureBatch, random: Random) -> FeatureBatch:
        count = tf.size(batch.length)
        own, other = tf.unstack(tf.random.stateless_gamma([2, count], random.next_seed(), self.alpha), 2)
        is_chosen = random.chance([count], self.probability)
        share = tf.where(is_chosen, other / (own + other), 0.0)[:, None]

        def blend(values: tf.Tensor) -> tf.Tensor:
            rows = tf.reshape(values, [count, -1])
            blended = tf.reshape(rows * (1 - share) + _next_clip(rows) * share, tf.shape(values))
            return tf.ensure_shape(blended, values.shape)

        length = tf.where(is_chosen, tf.maximum(batch.length, _next_clip(batch.length)), batch.length)
        soft_targets = None if batch.soft_targets is None else blend(batch.soft_targets)
        return FeatureBatch(blend(batch.features), length, blend(batch.targets), soft_targets)


@dataclass(frozen=True)
class MaskImage(Augmentation):
    """Zero one band of rows and one band of columns, in images [time, points, channels].

    Args:
        probability: Each clip's chance of being changed.
        frames: The most rows.
        points: The most columns.
    """

    frames: NonNegativeInt = 80
    points: NonNegativeInt = 18

    def __call__(self, batch: FeatureBatch, random: Random) -> FeatureBatch:
        _, height, width, channels = batch.features.shape
        is_chosen = random.chance([tf.size(batch.length), 1], self.probability)

        def kept(size: int, longest: int) -> tf.Tensor:
            run = tf.floor(random.uniform(tf.shape(is_chosen), 0, min(longest, size) + 1))
            place = tf.range(size, dtype=tf.float32) - tf.floor(random.uniform(tf.shape(run)) * (size - run + 1))
            return tf.cast(~(is_chosen & (place >= 0) & (place < run)), tf.float32)

        rows, columns = kept(height, self.frames), tf.repeat(kept(width, self.points), channels, axis=1)
        mask = tf.reshape(rows[:, :, None] @ columns[:, None, :], [-1, height, width, channels])
        return replace(batch, features=batch.features * mask)


@dataclass(frozen=True)
class _RunAugmentation(Augmentation):
    """Changes short runs of frames in features [time, width], or in each part of [time, parts, width]."""

    rate: Probability = 0.02
    frames: PositiveInt = 5

    def runs(self, batch: FeatureBatch, random: Random) -> tf.Tensor:
        """[clips, time, ..., 1]: in each run a number from 0 to 1, and 0 elsewhere and in the padding."""
        clips, time, *_ = tf.unstack(tf.shape(batch.features))
        parts = batch.features.shape[2:-1]
        shape = [clips, time, parts.num_elements()]
        starts = random.chance(shape, self.rate) & random.chance([clips, 1, 1], self.probability)
        runs = tf.nn.max_pool1d(tf.where(starts, random.uniform(shape), 0.0), self.frames, 1, "SAME")
        return tf.reshape(runs * tf.sequence_mask(batch.length, time, tf.float32)[..., None], [clips, time, *parts, 1])


class MaskFrames(_RunAugmentation):
    """Zero short runs of frames, so that the network learns to read them from their neighbours.

    Args:
        probability: Each clip's chance of being changed.
        rate: The chance that a run starts at each frame.
        frames: The length of a run.
    """

    def __call__(self, batch: FeatureBatch, random: Random) -> FeatureBatch:
        return replace(batch, features=batch.features * (1 - tf.sign(self.runs(batch, random))))


class BlendFrames(_RunAugmentation):
    """Blend short runs of frames with those of the next clip, to imitate sloppy letters. The targets stay.

    Args:
        probability: Each clip's chance of being changed.
        rate: The chance that a run starts at each frame.
        frames: The length of a run.
    """

    def __call__(self, batch: FeatureBatch, random: Random) -> FeatureBatch:
        share = self.runs(batch, random)
        return replace(batch, features=batch.features * (1 - share) + _next_clip(batch.features) * share)


def _next_clip(rows: tf.Tensor) -> tf.Tensor:
    return tf.concat([rows[1:], rows[:1]], 0)
