"""Small changes of hand shape that keep every bone's length."""

import math

import numpy as np
import tensorflow as tf
from pydantic.dataclasses import dataclass

from slr_tf.augment.augmentation import ClipAugmentation, Probability, Random
from slr_tf.augment.parts import split_parts
from slr_tf.batches import Batch, Clips
from slr_tf.batches.batch import fill_missing
from slr_tf.core.landmarks import FINGER_CHAINS, LEFT_HAND


def _tree_matrices() -> tuple[np.ndarray, np.ndarray]:
    """Each bone's end minus its start [points, bones], and the points that move with it [bones, points]."""
    limbs = [chain[depth:] for chain in FINGER_CHAINS for depth in range(len(chain) - 1)]
    points = np.arange(len(LEFT_HAND))
    bones = [1.0 * (points == limb[1]) - (points == limb[0]) for limb in limbs]
    return np.array(bones, np.float32).T, np.array([np.isin(points, limb[1:]) for limb in limbs], np.float32)


_BONE_VECTORS, _POINTS_BEYOND = _tree_matrices()
_X, _Y, _ = np.eye(3, dtype=np.float32)[:, :, None]


@dataclass(frozen=True)
class FingerTree(ClipAugmentation):
    """Bend the fingers: at some joints, rotate all that lies beyond the joint, in the image plane.

    Args:
        probability: Each clip's chance of being changed.
        degrees: The largest rotation at a joint, either way.
        joint_probability: The chance for each of the four joints of a finger.
    """

    degrees: float = 5.0
    joint_probability: Probability = 0.5

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        face, left, pose, right = split_parts(clips)
        left, right = (self._bend(hand, clips, random) for hand in (left, right))
        return clips.with_frames(tf.concat([face, left, pose, right], 1))

    def _bend(self, hand: tf.Tensor, clips: Clips, random: Random) -> tf.Tensor:
        shape = [clips.count, len(_POINTS_BEYOND)]
        chosen = tf.cast(random.chance(shape, self.joint_probability), tf.float32)
        # A bone turns by the sum of the turns at the joints between it and the wrist.
        angle = (chosen * random.symmetric(shape, math.radians(self.degrees))) @ (_POINTS_BEYOND @ (_BONE_VECTORS > 0))
        # As products with constant matrices on flat rows, which is far faster than slicing out x and y.
        rows = tf.reshape(hand, [-1, 3 * len(LEFT_HAND)])
        is_whole = tf.nn.relu(1 - tf.cast(tf.math.is_nan(rows), tf.float32) @ np.kron(np.abs(_BONE_VECTORS), _X))
        filled = fill_missing(rows)
        x, y = (filled @ np.kron(_BONE_VECTORS, axis) * is_whole for axis in (_X, _Y))
        cos, sin = clips.per_frame(tf.cos(angle) - 1), clips.per_frame(tf.sin(angle))
        across, down = x * cos - y * sin, x * sin + y * cos
        moves = across @ np.kron(_POINTS_BEYOND, _X.T) + down @ np.kron(_POINTS_BEYOND, _Y.T)
        return tf.reshape(rows + moves, [-1, len(LEFT_HAND), 3])
