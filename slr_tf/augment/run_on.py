"""Isolated signs as a `Stream` meets them: cut out of signing that has no rests, and often cut in the wrong place."""

import math

import numpy as np
import tensorflow as tf
from pydantic.dataclasses import dataclass

from slr_tf.augment.augmentation import Augmentation, Probability, Random
from slr_tf.augment.parts import is_present
from slr_tf.batches import Batch, Clips
from slr_tf.batches.batch import NO_LABEL, fill_missing
from slr_tf.batches.timeline import Timeline
from slr_tf.core.landmarks import HANDS, NOSE, POSE, SHOULDERS

# As in a stream, a hand is lowered when it is this far below the shoulders, in heights of the nose above them.
_LOWERED = 1.6
_FEWEST_FRAMES = 8
_HEAD_AND_SHOULDERS = POSE[: POSE.index(SHOULDERS[1]) + 1]
# Places in a run of two signs: the first lasts from 0 to 1, the transition until 2, and the second until 3.
# Each row has the ranges of a window's start and of its end.
_AS_FIRST, _AS_SECOND = (-0.1, 0.15, 0.85, 1.9), (1.1, 2.15, 2.85, 3.1)
_AS_NEITHER = (
    (0.0, 0.5, 2.5, 3.0),  # much of both
    (0.0, 0.2, 2.8, 3.0),  # the same sign twice
    (0.55, 0.95, 2.05, 2.45),  # the transition
    (0.7, 0.85, 1.0, 2.0),  # the last of a sign
    (1.0, 2.0, 2.15, 2.3),  # the first of a sign
)
_WINDOWS = np.array([_AS_FIRST, _AS_SECOND, *_AS_NEITHER], np.float32)
_NEITHER_SHARES, _TWICE = np.array([0.45, 0.1, 0.25, 0.1, 0.1]), 3


@dataclass(frozen=True)
class RunOn(Augmentation):
    """Join a sign to the next one of the batch, with no rest between them, and cut a window out of the two.

    A window that roughly fits one sign has its label. One that holds much of both, or little of either, has none, so
    that the model's probability comes to say where a sign begins and ends.

    Args:
        probability: Each clip's chance of being changed.
        misfits: The share of the windows that fit neither sign.
    """

    misfits: Probability = 0.45

    def __call__(self, batch: Batch, random: Random) -> Batch:
        clips, count = batch.clips, batch.clips.count
        shares = [(1 - self.misfits) / 2] * 2 + list(self.misfits * _NEITHER_SHARES)
        kind = tf.searchsorted(np.cumsum(shares[:-1], dtype=np.float32), random.uniform([count]))
        other = tf.where(kind == _TWICE, tf.range(count), tf.roll(tf.range(count), -1, 0))
        start, frames = _strokes(clips, random)
        is_chosen = random.chance([count], self.probability)
        is_chosen &= tf.minimum(frames, tf.gather(frames, other)) >= _FEWEST_FRAMES
        chosen = tf.cast(tf.where(is_chosen)[:, 0], tf.int32)
        kind, other = tf.gather(kind, chosen), tf.gather(other, chosen)
        windows = _windows(clips, chosen, other, start, frames, tf.gather(_WINDOWS, kind), random)
        labels = tf.gather(batch.labels, tf.where(kind == 0, chosen, other))
        labels = tf.tensor_scatter_nd_update(
            batch.labels, chosen[:, None], tf.where(kind[:, None] < 2, labels, NO_LABEL)
        )
        return Batch(clips.put(chosen, windows), labels)


def _strokes(clips: Clips, random: Random) -> tuple[tf.Tensor, tf.Tensor]:
    """The first row and the number of frames of each sign, without the raising and lowering of the hands."""
    nose, *shoulders = tf.unstack(clips.select([NOSE, *SHOULDERS])[..., 1], axis=1)
    line = (1 + _LOWERED) * sum(shoulders) / 2 - _LOWERED * nose
    top = tf.reduce_min(fill_missing(clips.select(HANDS)[..., 1], math.inf), 1)
    is_raised = tf.math.is_finite(top) & ~(top > line)
    first = tf.math.unsorted_segment_min(tf.where(is_raised, clips.time, 10**6), clips.owner, clips.count)
    last = tf.math.unsorted_segment_max(tf.where(is_raised, clips.time, -1), clips.owner, clips.count)
    frames = tf.cast(tf.maximum(last - first, 0), tf.float32)
    head, tail = (frames * random.uniform([clips.count], 0.04, 0.16) for _ in range(2))
    return tf.cast(clips.start + first, tf.float32) + head, frames - head - tail


def _windows(
    clips: Clips,
    own: tf.Tensor,
    other: tf.Tensor,
    start: tf.Tensor,
    frames: tf.Tensor,
    ranges: tf.Tensor,
    random: Random,
) -> Clips:
    count = tf.size(own)
    parts = tf.stack([tf.gather(frames, own), random.uniform([count], 2, 10), tf.gather(frames, other)], 1)
    places = ranges[:, ::2] + (ranges[:, 1::2] - ranges[:, ::2]) * random.uniform([count, 2])
    ends = tf.reduce_sum(tf.clip_by_value(places[..., None] - (0.0, 1.0, 2.0), 0, 1) * parts[:, None], -1)
    pace = random.uniform([count], 1.0, 1.4)
    new = Timeline(tf.maximum(tf.cast((ends[:, 1] - ends[:, 0]) / pace, tf.int32), 4))
    time = new.per_frame(ends[:, 0]) + tf.cast(new.time, tf.float32) * new.per_frame(pace)
    first, between, second = tf.unstack(new.per_frame(parts), axis=1)

    def frames_of(clip: tf.Tensor, elapsed: tf.Tensor) -> tf.Tensor:
        return tf.gather(clips.frames, tf.cast(tf.round(new.per_frame(tf.gather(start, clip)) + elapsed), tf.int32))

    scale, offset = _onto_same_body(clips, own, other)
    before = frames_of(own, tf.minimum(time, first))
    after = frames_of(other, tf.clip_by_value(time - first - between, 0, second))
    after = after * new.per_frame(scale) + new.per_frame(offset)
    progress = tf.clip_by_value((time - first) / between, 0, 1)
    eased = (1 - tf.cos(math.pi * progress)) / 2
    share = (progress + (eased - progress) * new.per_frame(random.uniform([count])))[:, None, None]
    # A point that is seen at only one end is seen for half of the way.
    nearer = tf.compat.v1.where(progress < 0.5, before, after)
    return Clips(new.length, fill_missing(before + (after - before) * share, nearer))


def _onto_same_body(clips: Clips, own: tf.Tensor, other: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The scale and offsets that give the other clip this one's head and shoulders, which would betray the seam."""
    body = clips.select(_HEAD_AND_SHOULDERS)
    body = clips.sum(fill_missing(body)) / clips.sum(is_present(body))
    target, source = tf.gather(body, own), tf.gather(body, other)
    widths = [tf.abs(each[:, -1:, :1] - each[:, -2:-1, :1]) for each in (target, source)]
    scale = fill_missing(tf.clip_by_value(widths[0] / widths[1], 0.25, 4), 1.0)
    offsets = fill_missing(target - source * scale)
    # Every other point moves with the nose.
    return scale, tf.gather(
        offsets, [max(point - NOSE, 0) * (point in _HEAD_AND_SHOULDERS) for point in clips.points], axis=1
    )
