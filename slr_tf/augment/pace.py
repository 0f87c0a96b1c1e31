"""A pace that changes within a clip."""

import math

import tensorflow as tf
from pydantic.dataclasses import dataclass

from slr_tf.augment.augmentation import ClipAugmentation, Positive, Probability, Random
from slr_tf.augment.timing import interpolate
from slr_tf.batches import Batch, Clips


@dataclass(frozen=True)
class VaryPace(ClipAugmentation):
    """Speed up and slow down by turns, so that each sign of a sentence has a pace of its own.

    Args:
        probability: Each clip's chance of being changed.
        pace: The largest change of speed, as a share of it.
        period: The fewest and the most frames from one fast stretch to the next.
    """

    pace: Probability = 0.7
    period: tuple[Positive, Positive] = (20.0, 90.0)

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        rate = clips.per_frame(math.tau / random.uniform([clips.count], *self.period))
        pace, phase = (clips.per_frame(random.symmetric([clips.count], limit)) for limit in (self.pace, math.pi))
        time = tf.cast(clips.time, tf.float32)
        lead = pace / rate * (tf.sin(rate * time + phase) - tf.sin(phase))
        to_end = tf.cast(clips.per_frame(clips.length - 1), tf.float32) - time
        # The lead fades towards the end, so that the last sign is not cut.
        return interpolate(clips, clips, time + lead * tf.minimum(to_end * rate / math.pi, 1.0))
