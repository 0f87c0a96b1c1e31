"""Faster and slower signing."""

import math
from dataclasses import replace
from typing import Annotated

import tensorflow as tf
from pydantic import Field, NonNegativeFloat, PositiveInt
from pydantic.dataclasses import dataclass

from slr_tf.augment.augmentation import Augmentation, ClipAugmentation, Positive, Probability, Random
from slr_tf.augment.parts import split_parts
from slr_tf.batches import Batch, Clips, FeatureBatch
from slr_tf.batches.batch import fill_missing
from slr_tf.batches.timeline import Timeline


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
        return interpolate(clips, new, time)


@dataclass(frozen=True)
class SkipFrames(ClipAugmentation):
    """Keep only the even or the odd frames of a clip of more than `longer_than`, which halves later work."""

    longer_than: PositiveInt = 48

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        skips = tf.cast(clips.length > self.longer_than, tf.int32)
        first = skips * tf.cast(random.chance([clips.count], 0.5), tf.int32)
        stride = 1 + skips
        return clips.sample(clips.length // stride, lambda new: new.time * new.per_frame(stride) + new.per_frame(first))


@dataclass(frozen=True)
class Linger(ClipAugmentation):
    """Spell like a beginner: up to `slowness` times as slowly, and up to `hold` times that where the hand shape rests.

    A clip is slowed less where it would pass `max_frames`.
    """

    slowness: Annotated[float, Field(ge=1)] = 3.5
    hold: NonNegativeFloat = 7.0
    max_frames: PositiveInt = 320

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        _, left, _, right = split_parts(clips)
        shapes = tf.concat([hand - hand[:, :1] for hand in (left, right)], 1)
        speed = tf.reduce_sum(tf.abs(fill_missing(shapes[1:] - shapes[:-1])), [1, 2])
        speed = tf.pad(speed, [[1, 0]])[: tf.size(clips.owner)] * tf.cast(clips.time > 0, tf.float32)
        usual = tf.math.divide_no_nan(clips.sum(speed), clips.sum(tf.sign(speed)))
        # A speed of exactly 0 means that no hand was seen.
        stillness = tf.sign(speed) * tf.exp(-tf.square(tf.math.divide_no_nan(2 * speed, clips.per_frame(usual))))

        pace = clips.per_frame(random.uniform([clips.count], 1, self.slowness))
        hold = clips.per_frame(random.uniform([clips.count]) ** 2) * random.uniform(tf.shape(speed), 0, 2 * self.hold)
        extra = pace * (1 + hold * stillness) - 1
        room = tf.cast(tf.maximum(self.max_frames - clips.length, 0), tf.float32)
        duration = 1 + extra * clips.per_frame(tf.minimum(tf.math.divide_no_nan(room, clips.sum(extra)), 1))

        # `duration` is the time from the frame before. Each new frame is looked up on a clock that spans the batch.
        clock = tf.cumsum(duration)
        first, last = tf.gather(clock, clips.start), tf.gather(clock, clips.start + clips.length - 1)
        new = Timeline(tf.cast(last - first, tf.int32) + 1)
        moment = new.per_frame(first) + tf.cast(new.time, tf.float32)
        row = tf.minimum(tf.searchsorted(clock, moment), tf.size(clock) - 1)
        early = (tf.gather(clock, row) - moment) / tf.gather(duration, row)
        return interpolate(clips, new, tf.cast(row - new.per_frame(clips.start), tf.float32) - early)


def interpolate(clips: Clips, new: Timeline, time: tf.Tensor) -> Clips:
    """Each frame of `new` is taken at a `time` within its own clip, which may lie between two frames."""
    time = tf.minimum(tf.maximum(time, 0), new.per_frame(tf.cast(clips.length - 1, tf.float32)))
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
