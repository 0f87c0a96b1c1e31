"""An articulated body: hands by forward kinematics, arms by inverse kinematics, and lips.

Lengths are in shoulder widths, from the nose. x runs to the right of the picture and y down.
"""

import numpy as np
from numpy.typing import NDArray

from slr_tf.core.landmarks import (
    ELBOWS,
    FINGER_CHAINS,
    INNER_LIPS,
    MIRROR,
    NUM_POINTS,
    OUTER_LIPS,
    POSE,
    SHOULDERS,
    WRISTS,
)

Array = NDArray[np.float64]

# Thumb to little finger: the direction from the wrist, and the lengths of the four bones.
_FINGER_ANGLES = np.array([0.9, 0.25, 0.0, -0.22, -0.45])
_BONES = np.array([[6, 8, 7, 6], [21, 9, 6, 5], [20, 10, 7, 5], [19, 9, 6, 5], [18, 7, 5, 4]]) / 100
_BEND_PER_CURL = np.array([0.0, 1.2, 2.6, 3.5])
_ARM_BONE = 0.75
# The pose at rest, by its points on the signer's left; the right mirrors them.
_LEFT_POSE = {
    1: (0.06, -0.12),
    2: (0.1, -0.12),
    3: (0.14, -0.12),
    7: (0.22, -0.06),
    9: (0.07, 0.14),
    11: (0.5, 0.55),
    23: (0.33, 1.9),
    25: (0.33, 3.0),
    27: (0.33, 4.0),
    29: (0.33, 4.1),
    31: (0.36, 4.2),
}


def hand(curl: Array, spread: Array, roll: Array, yaw: Array) -> Array:
    """A right hand about its wrist, [frames, 21, 3], from `curl` [frames, 5] in 0 to 1 and angles [frames]."""
    heading = (_FINGER_ANGLES * (0.7 + 0.6 * spread[:, None]))[..., None]
    bend = curl[..., None] * _BEND_PER_CURL
    directions = np.stack([np.sin(heading) * np.cos(bend), -np.cos(heading) * np.cos(bend), -np.sin(bend)], -1)
    points = np.zeros((len(curl), 21, 3))
    points[:, np.array(FINGER_CHAINS)[:, 1:]] = np.cumsum(directions * _BONES[..., None], 2)
    for angle, (first, second) in ((yaw, (0, 2)), (roll, (0, 1))):
        turned = (points[..., first] + 1j * points[..., second]) * np.exp(1j * angle[:, None])
        points[..., first], points[..., second] = turned.real, turned.imag
    return points


def body(wrists: tuple[Array, Array], mouth: Array) -> Array:
    """[frames, 543, 3] with the pose and the lips, from the left and right wrists [frames, 3] and `mouth` in 0 to 1."""
    clip = np.full((len(mouth), NUM_POINTS, 3), np.nan)
    clip[:, POSE] = 0
    for index, (x, y) in _LEFT_POSE.items():
        clip[:, POSE[index], :2], clip[:, MIRROR[POSE[index]], :2] = (x, y), (-x, y)
    for outward, shoulder, elbow, wrist, place in zip((1, -1), SHOULDERS, ELBOWS, WRISTS, wrists, strict=True):
        reach = place - clip[:, shoulder]
        slack = np.sqrt(np.maximum(_ARM_BONE**2 - (reach**2).sum(-1, keepdims=True) / 4, 0))
        clip[:, elbow] = clip[:, shoulder] + reach / 2 + slack * (0.5 * outward, 0.85, 0)
        # The wrist, and the three points that the pose model puts on each hand.
        clip[:, wrist : wrist + 7 : 2] = place[:, None] + np.linspace(0, -0.15, 4)[:, None] * (0, 1, 0)
    turn = np.linspace(0, 2 * np.pi, len(OUTER_LIPS), endpoint=False)
    for ring, width, thickness in ((OUTER_LIPS, 0.08, 0.025), (INNER_LIPS, 0.06, 0.002)):
        across = -np.cos(turn) * (width - 0.02 * mouth[:, None])
        down = -np.sin(turn) * (thickness + 0.04 * mouth[:, None])
        clip[:, ring] = np.stack([across, down + 0.14, np.zeros_like(down)], -1)
    return clip
