"""The 543-point layout of MediaPipe Holistic. Every landmark index is written here, once.

A clip is float32 [frames, 543, 3]. x and y are fractions of the image; a missing point is NaN in all three.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Clip = NDArray[np.float32]
Points = tuple[int, ...]

FACE = tuple(range(468))
LEFT_HAND = tuple(range(468, 489))
POSE = tuple(range(489, 522))
RIGHT_HAND = tuple(range(522, 543))
PARTS = {"face": FACE, "left_hand": LEFT_HAND, "pose": POSE, "right_hand": RIGHT_HAND}
ALL_POINTS = FACE + LEFT_HAND + POSE + RIGHT_HAND
NUM_POINTS = len(ALL_POINTS)
HANDS = LEFT_HAND + RIGHT_HAND

# With `refine_face_landmarks`, and in the Tasks API, ten points of the irises follow the face's.
FACE_WITH_IRISES = 478

UPPER_LIP = 0
NOSE = POSE[0]
EARS = (POSE[7], POSE[8])
SHOULDERS = (POSE[11], POSE[12])
ELBOWS = (POSE[13], POSE[14])
WRISTS = (POSE[15], POSE[16])
# The head, shoulders, elbows, wrists, the three points on each hand, and the hips with the legs.
POSE_PARTS = (POSE[:11], SHOULDERS, ELBOWS, WRISTS, POSE[17:23], POSE[23:])
RIGHT_ARM = tuple(POSE[12:23:2])  # shoulder, elbow, wrist, little finger, index finger and thumb
RIGHT_OF_HEAD = (POSE[5], POSE[8], POSE[10])  # eye, ear and the corner of the mouth

_LIPS_MIDLINE = (0, 13, 14, 17)
_LIPS_ONE_SIDE = (267, 269, 270, 409, 291, 312, 311, 310, 415, 308, 317, 402, 318, 324, 314, 405, 321, 375)
_LIPS_OTHER_SIDE = (37, 39, 40, 185, 61, 82, 81, 80, 191, 78, 87, 178, 88, 95, 84, 181, 91, 146)
LIPS = tuple(sorted(_LIPS_MIDLINE + _LIPS_ONE_SIDE + _LIPS_OTHER_SIDE))
# Both go round the mouth from one corner, over the top first.
OUTER_LIPS = (61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146)
INNER_LIPS = (78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95)

# What the built-in models read. Closed under mirroring, so clips can be augmented before a model selects from them.
MODEL_PARTS = {"lips": LIPS, "left_hand": LEFT_HAND, "pose": POSE, "right_hand": RIGHT_HAND}
MODEL_POINTS = LIPS + LEFT_HAND + POSE + RIGHT_HAND

_IMAGE_LIPS = (291, 37, 40, 267, 270, 80, 17, 82, 308, 181, 405, 375, 312, 310, 87, 88, 317, 318)
_IMAGE_POSE = (489, 490, 492, 493, 494, *range(498, 513))
IMAGE_PARTS = {"lips": _IMAGE_LIPS, "left hand": LEFT_HAND, "pose": _IMAGE_POSE, "right hand": RIGHT_HAND}
IMAGE_POINTS = tuple(point for points in IMAGE_PARTS.values() for point in points)

# Within a hand, from the wrist to each fingertip.
FINGER_CHAINS = tuple((0, *range(first, first + 4)) for first in (1, 5, 9, 13, 17))
# From ear to ear through the eyes and nose, the mouth, and from wrist to wrist.
UPPER_BODY_CHAINS = tuple(
    tuple(POSE[point] for point in chain) for chain in ((7, 3, 1, 0, 4, 6, 8), (9, 10), (15, 13, 11, 12, 14, 16))
)

_CHAINS = (
    *(tuple(hand[point] for point in chain) for hand in (LEFT_HAND, RIGHT_HAND) for chain in FINGER_CHAINS),
    *UPPER_BODY_CHAINS,
    *((*ring, ring[0]) for ring in (OUTER_LIPS, INNER_LIPS)),
    *zip(WRISTS, (LEFT_HAND[0], RIGHT_HAND[0]), strict=True),
)
# Pairs of neighbouring points, all among MODEL_POINTS: the fingers, the upper body, the lips, and each arm to its hand.
BONES = tuple(bone for chain in _CHAINS for bone in pairwise(chain))

_POSE_PAIRS = ((1, 4), (2, 5), (3, 6), *((left, left + 1) for left in range(7, 33, 2)))
_PAIRS = (
    *((point, point) for point in (*_LIPS_MIDLINE, NOSE)),
    *zip(_LIPS_ONE_SIDE, _LIPS_OTHER_SIDE, strict=True),
    *zip(LEFT_HAND, RIGHT_HAND, strict=True),
    *((POSE[left], POSE[right]) for left, right in _POSE_PAIRS),
)
# The partner of each of MODEL_POINTS in a mirror.
MIRROR = dict(_PAIRS) | {second: first for first, second in _PAIRS}

POINT_NAMES = tuple(f"{name}_{index}" for name, points in PARTS.items() for index in range(len(points)))

# MediaPipe's own names, in order.
_FINGERS = ("INDEX_FINGER", "MIDDLE_FINGER", "RING_FINGER", "PINKY")
HAND_NAMES = (
    "WRIST",
    *(f"THUMB_{joint}" for joint in ("CMC", "MCP", "IP", "TIP")),
    *(f"{finger}_{joint}" for finger in _FINGERS for joint in ("MCP", "PIP", "DIP", "TIP")),
)
_SIDES = ("LEFT", "RIGHT")
_JOINTS = ("SHOULDER", "ELBOW", "WRIST", "PINKY", "INDEX", "THUMB", "HIP", "KNEE", "ANKLE", "HEEL", "FOOT_INDEX")
POSE_NAMES = (
    "NOSE",
    *(f"{side}_EYE{place}" for side in _SIDES for place in ("_INNER", "", "_OUTER")),
    *(f"{side}_EAR" for side in _SIDES),
    *(f"MOUTH_{side}" for side in _SIDES),
    *(f"{side}_{joint}" for joint in _JOINTS for side in _SIDES),
)


def positions(points: Sequence[int], within: Sequence[int]) -> list[int]:
    """Where each of `points` stands in an array that holds only the points `within`."""
    return [within.index(point) for point in points]


def column_names(points: Sequence[int]) -> list[str]:
    """Wide-table columns such as `x_left_hand_0`, point by point."""
    return [f"{axis}_{POINT_NAMES[point]}" for point in points for axis in "xyz"]


def expand(clip: Clip, points: Sequence[int]) -> Clip:
    """A clip of some points as one of all 543, NaN elsewhere."""
    if len(points) == NUM_POINTS:
        return clip
    full = np.full((len(clip), NUM_POINTS, 3), np.nan, np.float32)
    full[:, points] = clip
    return full
