"""Positions, motion, distances and angles of the lips and one hand, for the transformers."""

from itertools import combinations
from typing import Any, ClassVar

import keras
import numpy as np
import tensorflow as tf

from slr_tf.batches import Clips
from slr_tf.core.landmarks import (
    FINGER_CHAINS,
    HANDS,
    INNER_LIPS,
    LEFT_HAND,
    LIPS,
    NOSE,
    OUTER_LIPS,
    UPPER_LIP,
    positions,
)
from slr_tf.features.choosing_hands import left_leads
from slr_tf.features.geometry import TINY, Masked, change_since, differences, flatten, mask_missing, split, standardise
from slr_tf.features.preprocessor import Preprocessor

# Positions within the hand, and within LIPS.
HAND_PAIRS = list(combinations(range(len(LEFT_HAND)), 2))
FINGER_TRIPLES = [chain[first : first + 3] for chain in FINGER_CHAINS for first in range(3)]
_ALL_LIP_PAIRS = list(combinations(range(len(LIPS)), 2))
# RandomState, because NumPy promises that its stream never changes, and trained models depend on this choice.
LIP_PAIRS = [_ALL_LIP_PAIRS[index] for index in sorted(np.random.RandomState(0).permutation(len(_ALL_LIP_PAIRS))[:190])]
# The corners and the middles of both rings, each between its neighbours of that kind.
LIP_TRIPLES = [
    tuple(positions([ring[(at + step) % len(ring)] for step in (-5, 0, 5)], LIPS))
    for ring in (OUTER_LIPS, INNER_LIPS)
    for at in range(0, len(ring), 5)
]


@keras.saving.register_keras_serializable("slr_tf")
class CraftedFeatures(Preprocessor):
    """[clips, up to max_frames, 972], from the 40 lip points and the hand that is seen more.

    In order: position, future motion and past motion (183 each), hand distances (210), lip distances (190), finger
    cosines (15) and lip cosines (8). A feature that involves a missing point is 0.

    Args:
        max_frames: Longer clips are squeezed to this many frames.
        by_movement: If both hands are seen in most frames, whether to take the one that moves more.
    """

    unsaved_options: ClassVar = {"by_movement": False}

    def __init__(self, max_frames: int = 96, by_movement: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.max_frames, self.by_movement = max_frames, by_movement

    def extract(self, clips: Clips) -> tuple[tf.Tensor, tf.Tensor]:
        clips = clips.resized(tf.minimum(clips.length, self.max_frames))
        points = standardise(_lips_and_hand(clips, self.by_movement), clips)
        lips, hand = split(points, [len(LIPS), len(LEFT_HAND)])
        motion = change_since(points, clips, 1)
        blocks = [
            flatten(points.values),
            flatten(clips.shift(motion, -1)),
            flatten(motion),
            _distances(hand, HAND_PAIRS),
            _distances(lips, LIP_PAIRS),
            _cosines(hand, FINGER_TRIPLES),
            _cosines(lips, LIP_TRIPLES),
        ]
        return clips.pad(tf.concat(blocks, -1)), clips.length


def _lips_and_hand(clips: Clips, by_movement: bool) -> Masked:
    """The lips, then the leading hand. A right hand is mirrored into a left one."""
    points = mask_missing(clips.select_placed((*LIPS, *HANDS, UPPER_LIP, NOSE)))
    lips, left, right, lip, nose = split(points, [len(LIPS), len(LEFT_HAND), len(LEFT_HAND), 1, 1])
    axis = lip.values + (1 - lip.present) * (nose.values + (1 - nose.present) * 0.5)
    mirrored = (right.values * (-1.0, 1.0, 1.0) + axis * (2.0, 0.0, 0.0)) * right.present
    is_left = clips.per_frame(left_leads(left, right, clips, together=0.5 if by_movement else 1.0))
    return Masked(
        tf.concat([lips.values, is_left * left.values + (1 - is_left) * mirrored], 1),
        tf.concat([lips.present, is_left * left.present + (1 - is_left) * right.present], 1),
    )


def _distances(points: Masked, pairs: list[tuple[int, int]]) -> tf.Tensor:
    offsets = differences(Masked(points.values[..., :2], points.present), pairs)
    return tf.sqrt(tf.reduce_sum(offsets * offsets, 1))


def _cosines(points: Masked, triples: list[tuple[int, ...]]) -> tf.Tensor:
    back, forth = (differences(points, [(triple[1], triple[end]) for triple in triples]) for end in (0, 2))
    squares = tf.reduce_sum(back * back, 1) * tf.reduce_sum(forth * forth, 1)
    return tf.reduce_sum(back * forth, 1) * tf.math.rsqrt(squares + TINY**2)
