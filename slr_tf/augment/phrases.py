"""Augmentations that change a phrase along with its frames."""

import tensorflow as tf
from pydantic import PositiveInt
from pydantic.dataclasses import dataclass

from slr_tf.augment.augmentation import Augmentation, Random
from slr_tf.batches import Batch, Clips
from slr_tf.batches.batch import NO_LABEL


@dataclass(frozen=True)
class Reverse(Augmentation):
    """Reverse the frames and the phrase.

    Args:
        probability: Each clip's chance of being changed.
    """

    def __call__(self, batch: Batch, random: Random) -> Batch:
        clips = batch.clips
        is_chosen = random.chance([clips.count], self.probability)
        backwards = clips.per_frame(clips.length) - 1 - clips.time
        turned = clips.sample(clips.length, lambda _: tf.where(clips.per_frame(is_chosen), backwards, clips.time))
        characters = tf.reduce_sum(tf.cast(is_chosen[:, None] & (batch.labels != NO_LABEL), tf.int32), 1)
        return Batch(turned, tf.reverse_sequence(batch.labels, characters, seq_axis=1, batch_axis=0))


@dataclass(frozen=True)
class Concatenate(Augmentation):
    """Append the next clip of the batch, and its phrase.

    Args:
        probability: Each clip's chance of being changed.
        max_frames: Clips are joined only if the result is shorter than this.
    """

    max_frames: PositiveInt = 384

    def __call__(self, batch: Batch, random: Random) -> Batch:
        clips = batch.clips
        own = tf.range(clips.count)
        partner = tf.roll(own, -1, 0)
        joined_length = clips.length + tf.gather(clips.length, partner)
        is_chosen = random.chance([clips.count], self.probability) & (joined_length < self.max_frames)
        pieces = tf.boolean_mask(tf.stack([own, partner], 1), tf.stack([tf.ones_like(is_chosen), is_chosen], 1))
        labels = tf.concat([batch.labels, tf.where(is_chosen[:, None], tf.gather(batch.labels, partner), NO_LABEL)], 1)
        return Batch(
            Clips(tf.where(is_chosen, joined_length, clips.length), clips.take(pieces).frames),
            tf.ragged.boolean_mask(labels, labels != NO_LABEL).to_tensor(NO_LABEL),
        )
