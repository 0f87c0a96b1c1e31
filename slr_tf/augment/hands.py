"""The hands from another angle, and parts that the tracker loses."""

import math

import tensorflow as tf
from pydantic.dataclasses import dataclass

from slr_tf.augment.augmentation import ClipAugmentation, Probability, Random
from slr_tf.augment.parts import about_centre, split_parts
from slr_tf.batches import Batch, Clips
from slr_tf.core.landmarks import POSE, POSE_PARTS


@dataclass(frozen=True)
class HandTurn(ClipAugmentation):
    """Rotate and stretch each hand about its centre in three dimensions, as if seen from another angle.

    Args:
        probability: Each clip's chance of being changed.
        degrees: The largest rotation about each axis.
        stretch: The natural logarithm of the largest stretch along each axis.
    """

    degrees: float = 25.0
    stretch: float = 0.2

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        face, left, pose, right = split_parts(clips)
        upper = tf.linalg.band_part(random.symmetric([clips.count, 3, 3], math.radians(self.degrees)), 0, -1)
        half_skew = (upper - tf.linalg.matrix_transpose(upper)) / 2
        # Cayley's transform makes an exact rotation of any skew-symmetric matrix.
        rotation = tf.linalg.solve(tf.eye(3) - half_skew, tf.eye(3) + half_skew)
        matrix = clips.per_frame(rotation * tf.exp(random.symmetric([clips.count, 1, 3], self.stretch)))
        return clips.with_frames(tf.concat([face, about_centre(left, matrix), pose, about_centre(right, matrix)], 1))


@dataclass(frozen=True)
class DropBody(ClipAugmentation):
    """Remove the face, the pose or both from a clip.

    Args:
        probability: Each clip's chance of being changed.
        part_probability: The chance for each of the two.
    """

    part_probability: Probability = 0.5

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        face, left, pose, right = split_parts(clips)
        face, pose = (
            part + clips.per_frame(tf.where(random.chance([clips.count, 1, 1], self.part_probability), math.nan, 0.0))
            for part in (face, pose)
        )
        return clips.with_frames(tf.concat([face, left, pose, right], 1))


@dataclass(frozen=True)
class DropPosePoints(ClipAugmentation):
    """Remove some of the pose from a clip.

    Args:
        probability: Each clip's chance of being changed.
        part_probability: The chance for each of the head, shoulders, elbows, wrists, hand points and lower body.
        point_probability: The chance for each single point.
    """

    part_probability: Probability = 0.3
    point_probability: Probability = 0.05

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        face, left, pose, right = split_parts(clips)
        parts = random.chance([clips.count, len(POSE_PARTS), 1], self.part_probability)
        is_lost = tf.gather(parts, [number for number, part in enumerate(POSE_PARTS) for _ in part], axis=1)
        is_lost |= random.chance([clips.count, len(POSE), 1], self.point_probability)
        pose += clips.per_frame(tf.where(is_lost, math.nan, 0.0))
        return clips.with_frames(tf.concat([face, left, pose, right], 1))
