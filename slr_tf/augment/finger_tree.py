"""Small changes of hand shape that keep every bone's length."""

import math

import numpy as np
import tensorflow as tf
from pydantic.dataclasses import dataclass

from slr_tf.augment.augmentation import ClipAugmentation, Probability, Random
from slr_tf.augment.parts import split_parts
from slr_tf.landmarks import FINGER_CHAINS, LEFT_HAND
from slr_tf.records import Batch, Clips
from slr_tf.records.batch import fill_missing


def _tree_matrices() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For bones named by the point that they end in: their starts, their ends, and which points hang on each."""
    starts, ends = ([point for chain in FINGER_CHAINS for point in chain[part]] for part in (slice(-1), slice(1, None)))
    carries = np.zeros((len(ends), len(LEFT_HAND)), np.float32)
    for chain in FINGER_CHAINS:
        for depth, point in enumerate(chain[1:], 1):
            carries[ends.index(point), list(chain[depth:])] = 1
    return np.array(starts), np.array(ends), carries


_STARTS, _ENDS, _CARRIES = _tree_matrices()


@dataclass(frozen=True)
class FingerTree(ClipAugmentation):
    """At chosen joints, four per finger, turn everything beyond the joint about it, in the image plane."""

    degrees: float = 5.0
    joint_probability: Probability = 0.5

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        face, left, pose, right = split_parts(clips)
        left, right = (self._bend(hand, clips, random) for hand in (left, right))
        return clips.with_frames(tf.concat([face, left, pose, right], 1))

    def _bend(self, hand: tf.Tensor, clips: Clips, random: Random) -> tf.Tensor:
        shape = [clips.count, len(_ENDS)]
        chosen = tf.cast(random.chance(shape, self.joint_probability), tf.float32)
        # A bone turns by the sum of the turns at the joints between it and the wrist.
        angle = (chosen * random.symmetric(shape, math.radians(self.degrees))) @ _CARRIES[:, _ENDS]
        cos, sin = clips.per_frame(tf.cos(angle) - 1), clips.per_frame(tf.sin(angle))
        x, y, _ = tf.unstack(fill_missing(tf.gather(hand, _ENDS, axis=1) - tf.gather(hand, _STARTS, axis=1)), axis=-1)
        moves = [(x * cos - y * sin) @ _CARRIES, (x * sin + y * cos) @ _CARRIES]
        return hand + tf.stack([*moves, tf.zeros_like(moves[0])], -1)
