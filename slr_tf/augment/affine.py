"""Shifts, scalings and rotations, of the whole body or of each part. Rotations are in the image plane."""

import math
from abc import abstractmethod
from typing import Annotated

import tensorflow as tf
from pydantic import Field
from pydantic.dataclasses import dataclass

from slr_tf.augment.augmentation import ClipAugmentation, Positive, Random
from slr_tf.augment.parts import about_centre, frame_centre, multiply, split_parts
from slr_tf.batches import Batch, Clips

_IMAGE_CENTRE = (0.5, 0.5, 0.0)
_XY = (1.0, 1.0, 0.0)


@dataclass(frozen=True)
class Affine(ClipAugmentation):
    """Scale and rotate a clip about the image's centre, then shift it.

    Args:
        probability: Each clip's chance of being changed.
        scale: The lowest and the highest factor.
        shift: The largest shift in x and in y, as a share of the image.
        degrees: The largest rotation, either way.
    """

    scale: tuple[Positive, Positive] = (0.8, 1.3)
    shift: float = 0.1
    degrees: float = 0.0

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        matrix = _rotation(random, clips.count, self.degrees) * random.uniform([clips.count, 1, 1], *self.scale)
        centre = tf.constant([[_IMAGE_CENTRE]])
        offset = centre - multiply(centre, matrix) + random.symmetric([clips.count, 1, 3], self.shift) * _XY
        return clips.with_frames(multiply(clips.frames, clips.per_frame(matrix))).shifted(offset)


@dataclass(frozen=True)
class AspectRatio(ClipAugmentation):
    """Make the picture wider or narrower. MediaPipe measures z in widths too, so that changes with x.

    Args:
        factor: The largest change either way. An upright phone and a webcam differ about threefold.
    """

    factor: Annotated[float, Field(ge=1)] = 3.0

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        stretch = tf.exp(random.symmetric([clips.count, 1, 1], math.log(self.factor)) * (1.0, 0.0, 1.0))
        return clips.with_frames(multiply(clips.frames, clips.per_frame(stretch * tf.eye(3))))


class _PartAugmentation(ClipAugmentation):
    """Moves the lips, each hand and the pose, with separate random numbers for each."""

    @abstractmethod
    def move(self, part: tf.Tensor, clips: Clips, random: Random) -> tf.Tensor: ...

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        return clips.with_frames(tf.concat([self.move(part, clips, random) for part in split_parts(clips)], 1))


@dataclass(frozen=True)
class PartShift(_PartAugmentation):
    """Shift the lips, each hand and the pose, each by its own amount.

    Args:
        probability: Each clip's chance of being changed.
        shift: The largest shift in x and in y, as a share of the image.
    """

    shift: float = 0.02

    def move(self, part: tf.Tensor, clips: Clips, random: Random) -> tf.Tensor:
        return part + clips.per_frame(random.symmetric([clips.count, 1, 3], self.shift) * _XY)


@dataclass(frozen=True)
class PartScale(_PartAugmentation):
    """Scale the lips, each hand and the pose about their own centres, so that their paths stay.

    Args:
        probability: Each clip's chance of being changed.
        scale: The lowest and the highest factor.
    """

    scale: tuple[Positive, Positive] = (0.88, 1.14)

    def move(self, part: tf.Tensor, clips: Clips, random: Random) -> tf.Tensor:
        factor = clips.per_frame(random.uniform([clips.count, 1, 1], *self.scale))
        return part * factor + frame_centre(part) * (1 - factor)


@dataclass(frozen=True)
class PartRotation(_PartAugmentation):
    """Rotate the lips, each hand and the pose about their own centres, so that their paths stay.

    Args:
        probability: Each clip's chance of being changed.
        degrees: The largest rotation, either way.
    """

    degrees: float = 10.0

    def move(self, part: tf.Tensor, clips: Clips, random: Random) -> tf.Tensor:
        return about_centre(part, clips.per_frame(_rotation(random, clips.count, self.degrees)))


def _rotation(random: Random, count: tf.Tensor, degrees: float) -> tf.Tensor:
    angle = random.symmetric([count], math.radians(degrees))
    cos, sin, zero = tf.cos(angle), tf.sin(angle), tf.zeros_like(angle)
    return tf.reshape(tf.stack([cos, sin, zero, -sin, cos, zero, zero, zero, zero + 1], -1), [-1, 3, 3])
