"""Faster and slower signing."""

import tensorflow as tf
from pydantic.dataclasses import dataclass

from slr_tf.augment.augmentation import ClipAugmentation, Positive, Random
from slr_tf.records import Batch, Clips
from slr_tf.records.batch import fill_missing
from slr_tf.records.timeline import Timeline


@dataclass(frozen=True)
class TimeRescale(ClipAugmentation):
    """Resample to `scale` times the frames, shifted by up to half a frame, with linear interpolation.

    A point is missing where it is missing in the nearer frame. Beside a gap it keeps the nearer frame's place.
    """

    scale: tuple[Positive, Positive] = (0.8, 1.5)

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        old = tf.cast(clips.length, tf.float32)
        length = tf.maximum(tf.round(old * random.uniform([clips.count], *self.scale)), 1)
        new = Timeline(tf.cast(length, tf.int32))
        offset = random.symmetric([clips.count], 0.5) - 0.5
        time = (tf.cast(new.time, tf.float32) + 0.5) * new.per_frame(old / length) + new.per_frame(offset)
        time = tf.minimum(tf.maximum(time, 0), new.per_frame(old - 1))
        nearest = tf.round(time)
        near = clips.sample(new.length, lambda _: tf.cast(nearest, tf.int32))
        far = clips.sample(new.length, lambda _: tf.cast(nearest + tf.sign(time - nearest), tf.int32))
        step = fill_missing(far.frames - near.frames) * tf.abs(time - nearest)[:, None, None]
        return near.with_frames(near.frames + step)
