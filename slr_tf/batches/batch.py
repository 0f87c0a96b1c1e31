"""Clips and their labels as tensors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import tensorflow as tf

from slr_tf.batches.timeline import Timeline
from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import (
    ALL_POINTS,
    LEFT_HAND,
    MODEL_POINTS,
    NUM_POINTS,
    RIGHT_HAND,
    WRISTS,
    Clip,
    Points,
    expand,
    positions,
)

NO_LABEL = -1
_JUST_OFF_ZERO = 1e-6


@dataclass(frozen=True)
class Clips(Timeline):
    """Several clips laid end to end, with no padding.

    Args:
        length: [clips], the number of frames in each.
        frames: [total frames, 115 or 543, 3]. A missing point is NaN.
    """

    frames: tf.Tensor

    @classmethod
    def from_arrays(cls, clips: Sequence[Clip], points: Points = MODEL_POINTS) -> "Clips":
        """Lay clips end to end.

        Args:
            clips: Arrays [frames, 543, 3] or [frames, 115, 3], in any mix.
            points: The points to keep: `MODEL_POINTS` or `ALL_POINTS`. Those that a clip lacks are missing.
        """
        frames = np.concatenate([_with_points(np.asarray(clip), points) for clip in clips], dtype=np.float32)
        return cls(tf.constant([len(clip) for clip in clips]), tf.constant(frames))

    def to_arrays(self) -> list[Clip]:
        """Each clip as a NumPy array."""
        return np.split(self.frames.numpy(), np.cumsum(self.length)[:-1])

    @property
    def points(self) -> Points:
        return _points_of(self.frames.shape)

    def with_frames(self, frames: tf.Tensor) -> "Clips":
        """Clips of the same lengths, with other `frames`."""
        return Clips(self.length, frames)

    def select(self, points: Sequence[int]) -> tf.Tensor:
        """[total frames, len(points), 3], for points numbered as in the 543-point layout."""
        if not set(points) <= set(self.points):
            raise InputError("these clips hold only the hands, pose and lips; build the records with --points all")
        if tuple(points) == self.points:
            return self.frames
        return tf.gather(self.frames, positions(points, self.points), axis=1)

    def select_placed(self, points: Sequence[int]) -> tf.Tensor:
        """As `select`, but a hand that is measured from its own wrist is moved onto the pose's wrist.

        Such a wrist is exactly 0, 0, 0, which elsewhere means missing. With no pose, the hand moves just off 0.
        """
        anchors = self.select([LEFT_HAND[0], RIGHT_HAND[0], LEFT_HAND[1], RIGHT_HAND[1], *WRISTS])
        wrists, thumbs, arms = tf.split(anchors, 3, 1)
        # NaN fails both comparisons.
        is_relative = (tf.reduce_sum(tf.abs(wrists), -1, True) <= 0) & (tf.reduce_sum(tf.abs(thumbs), -1, True) > 0)
        offsets = (fill_missing(arms) + _JUST_OFF_ZERO) * tf.cast(is_relative, tf.float32)
        members = np.array([np.isin(points, hand) for hand in (LEFT_HAND, RIGHT_HAND)], np.float32)
        moves = tf.reshape(offsets, [-1, 6]) @ np.kron(members, np.diag(np.array([1, 1, 0], np.float32)))
        return self.select(points) + tf.reshape(moves, [-1, len(points), 3])

    def sample(self, length: tf.Tensor, source: Callable[[Timeline], tf.Tensor]) -> "Clips":
        """Clips of a new `length`. `source` says, for each new frame, which frame of its own clip it copies."""
        new = Timeline(length)
        rows = source(new) if self.is_single else source(new) + new.per_frame(self.start)
        return Clips(length, tf.gather(self.frames, rows))

    def resized(self, length: tf.Tensor | int) -> "Clips":
        """Stretched or squeezed to `length` frames by nearest neighbour, with half-pixel centres."""
        if isinstance(length, int):
            length = tf.constant([length]) if self.is_single else tf.fill([self.count], length)
        return self.sample(
            length, lambda new: (2 * new.time + 1) * new.per_frame(self.length) // new.per_frame(2 * new.length)
        )

    def truncated(self, max_frames: int) -> "Clips":
        """Each clip cut after `max_frames` frames."""
        return self.sample(tf.minimum(self.length, max_frames), lambda new: new.time)

    def rows(self, indices: tf.Tensor) -> tf.Tensor:
        """The rows of `frames` that belong to some of the clips."""
        start = tf.gather(self.start, indices)
        return tf.ragged.range(start, start + tf.gather(self.length, indices)).flat_values

    def take(self, indices: tf.Tensor) -> "Clips":
        """The clips at `indices`."""
        return Clips(tf.gather(self.length, indices), tf.gather(self.frames, self.rows(indices)))

    def put(self, indices: tf.Tensor, others: "Clips") -> "Clips":
        """With `others`, of any length, in place of some of the clips."""
        both = Clips(tf.concat([self.length, others.length], 0), tf.concat([self.frames, others.frames], 0))
        order = tf.tensor_scatter_nd_update(tf.range(self.count), indices[:, None], self.count + tf.range(others.count))
        return both.take(order)

    def shifted(self, offset: tf.Tensor) -> "Clips":
        """Each clip moved by its `offset` [clips, 1, 3]."""
        # Copying whole rows is several times as fast as broadcasting along an axis of three.
        return self.with_frames(self.frames + self.per_frame(tf.tile(offset, [1, self.frames.shape[1], 1])))


@dataclass(frozen=True)
class Batch:
    """Labelled clips, as an augmentation on landmarks gets them.

    Args:
        clips: The clips.
        labels: [clips, longest], a sign's index or a phrase's indices, padded with -1.
        donors: Given the indices of some clips, returns another clip of the same class for each. It is set only if an
            augmentation has `needs_donors`.
    """

    clips: Clips
    labels: tf.Tensor
    donors: Callable[[tf.Tensor], Clips] | None = None

    def with_frames(self, frames: tf.Tensor) -> "Batch":
        """The same batch, with other `frames` of the same shape."""
        return replace(self, clips=self.clips.with_frames(frames))


@dataclass(frozen=True)
class FeatureBatch:
    """A preprocessor's output and its targets, as an augmentation on features gets them.

    Args:
        features: [clips, time, ...].
        length: [clips], the frames of each clip that are not padding.
        targets: For signs, probabilities [clips, classes]. For phrases, the batch's labels.
        soft_targets: A teacher's probabilities [clips, classes], if there is a teacher.
    """

    features: tf.Tensor
    length: tf.Tensor
    targets: tf.Tensor
    soft_targets: tf.Tensor | None = None


def fill_missing(values: tf.Tensor, filler: tf.Tensor | float = 0.0) -> tf.Tensor:
    """`values` with `filler`, a number or a tensor of the same shape, in place of NaN."""
    if isinstance(filler, float):
        filler = tf.zeros_like(values) if filler == 0 else tf.zeros_like(values) + filler
    # This `where` cannot broadcast, and is several times as fast as the one that can.
    return tf.compat.v1.where(tf.math.is_nan(values), filler, values)


def _points_of(shape: Sequence[int]) -> Points:
    for points in (MODEL_POINTS, ALL_POINTS):
        if tuple(shape[1:]) == (len(points), 3):
            return points
    raise InputError(
        f"landmarks must have the shape [frames, {NUM_POINTS}, 3] or [frames, {len(MODEL_POINTS)}, 3], "
        f"not {list(shape)}; slr_tf.read_landmarks converts other forms"
    )


def _with_points(clip: Clip, points: Points) -> Clip:
    held = _points_of(clip.shape)
    return clip if held == points else expand(clip, held).take(points, axis=1)
