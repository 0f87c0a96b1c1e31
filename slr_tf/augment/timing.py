"""Faster and slower signing."""

import math
from dataclasses import replace

import tensorflow as tf
from pydantic.dataclasses import dataclass

from slr_tf.augment.augmentation import Augmentation, ClipAugmentation, Positive, Probability, Random
from slr_tf.records import Batch, Clips, FeatureBatch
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


@dataclass(frozen=True)
class WarpTime(Augmentation):
    """On features: vary the pace within a clip by up to `pace`, and at each end cut up to `crop` of it, or hold."""

    pace: Probability = 0.3
    crop: Probability = 0.12

    def __call__(self, batch: FeatureBatch, random: Random) -> FeatureBatch:
        shape = [tf.size(batch.length), 1]
        time = tf.range(tf.shape(batch.features)[1])
        last = tf.cast(batch.length - 1, tf.float32)[:, None]
        share = tf.math.divide_no_nan(tf.cast(time, tf.float32), last)
        share += sum(random.symmetric(shape, self.pace) * tf.sin(turn * share) / turn for turn in (math.pi, math.tau))
        head, tail = (random.uniform(shape, -self.crop / 2, self.crop) for _ in range(2))
        warped = tf.cast(tf.round(tf.clip_by_value(head + (1 - head - tail) * share, 0, 1) * last), tf.int32)
        source = tf.where(random.chance(shape, self.probability) & (time < batch.length[:, None]), warped, time)
        features = tf.gather(batch.features, source, batch_dims=1)
        return replace(batch, features=tf.ensure_shape(features, batch.features.shape))
