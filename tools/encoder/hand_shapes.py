"""The hand shapes that sign languages use, as joint angles, and the points of a right hand that holds one.

A hand's frame has x towards the thumb, y along the fingers and z out of the palm. The palm is 1 long.
A shape is a row: 12 bends (three for each finger), 4 sideways angles, the directions of the thumb's three bones, and
4 weights that draw the thumb's tip to a fingertip.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_KNUCKLES = np.array([[0.27, 0.97, 0], [0.04, 1, 0], [-0.17, 0.94, 0.02], [-0.36, 0.83, 0.06]], np.float32)
_FINGER_BONES = np.array([[42, 25, 21], [47, 29, 23], [44, 27, 22], [34, 21, 19]], np.float32) / 100
_THUMB_BASE, _THUMB_BONES = np.array([0.25, 0.17, 0.1], np.float32), np.array([[0.41], [0.36], [0.3]], np.float32)
_THUMB_FOLLOWS = np.array([[0.2], [0.6], [1.0]], np.float32)

# The bends of a finger's joints, in degrees: straight, flat, curved, hooked, closed, folded, round, limp and leaning.
_FINGERS = {
    "1": (4, 3, 3),
    "f": (65, 12, 6),
    "c": (25, 42, 25),
    "h": (8, 75, 50),
    "0": (78, 98, 50),
    "e": (18, 110, 65),
    "o": (45, 55, 35),
    "l": (22, 22, 12),
    "k": (42, 6, 4),
}
_SPREADS = {
    "together": (-3, 0, 2, 5),
    "apart": (16, 1, -12, -29),
    "vee": (13, -11, 0, 4),
    "crossed": (-14, 11, 2, 5),
    "loose": (6, 0, -5, -12),
}
_THUMBS = {
    "out": ((0.8, 0.55, 0.2), (0.85, 0.5, 0.1), (1, 0.25, 0)),
    "up": ((0.65, 0.7, 0.3), (0.6, 0.75, 0.2), (0.75, 0.65, 0)),
    "beside": ((0.55, 0.75, 0.35), (0.1, 0.95, 0.25), (0, 1, 0.1)),
    "over": ((0.4, 0.7, 0.6), (-0.35, 0.75, 0.5), (-0.9, 0.4, 0)),
    "between": ((0.45, 0.8, 0.4), (-0.2, 0.9, 0.35), (-0.5, 0.85, 0)),
    "tucked": ((0.3, 0.8, 0.5), (-0.55, 0.8, 0.2), (-0.95, 0.3, -0.1)),
    "opposed": ((0.45, 0.55, 0.7), (0.1, 0.6, 0.8), (0, 0.65, 0.75)),
}
# Name: the fingers from the index on, their spread, the thumb, the finger that it touches, and how common the shape is.
_SHAPES = {
    "flat": ("1111", "together", "beside", None, 7),
    "open flat": ("1111", "together", "out", None, 9),
    "b": ("1111", "together", "tucked", None, 2),
    "bent flat": ("ffff", "together", "up", None, 4),
    "cupped": ("llll", "together", "up", None, 2),
    "5": ("1111", "apart", "out", None, 8),
    "4": ("1111", "apart", "tucked", None, 1.5),
    "claw": ("hhhh", "apart", "up", None, 2),
    "curved 5": ("cccc", "apart", "opposed", None, 3),
    "c": ("cccc", "together", "opposed", None, 4),
    "flat c": ("kkkk", "together", "opposed", None, 1.5),
    "o": ("oooo", "together", "opposed", 0, 2),
    "flat o": ("ffff", "together", "opposed", 1, 3),
    "s": ("0000", "together", "over", None, 7),
    "a": ("0000", "together", "beside", None, 4),
    "open a": ("0000", "together", "out", None, 3),
    "t": ("o000", "together", "between", None, 1),
    "n": ("oo00", "together", "tucked", None, 0.6),
    "e": ("eeee", "together", "tucked", None, 1),
    "1": ("1000", "together", "over", None, 11),
    "bent 1": ("f000", "together", "over", None, 2),
    "d": ("1ooo", "loose", "opposed", 1, 1),
    "x": ("h000", "together", "over", None, 2.5),
    "l": ("1000", "together", "out", None, 2.5),
    "bent l": ("c000", "together", "up", None, 1),
    "g": ("f000", "together", "opposed", None, 1.5),
    "pinch": ("o000", "together", "opposed", 0, 2),
    "u": ("1100", "together", "over", None, 4),
    "open u": ("1100", "together", "out", None, 1),
    "beak": ("ff00", "together", "opposed", 1, 1),
    "v": ("1100", "vee", "over", None, 3),
    "bent v": ("hh00", "vee", "over", None, 2),
    "r": ("1l00", "crossed", "over", None, 1.5),
    "k": ("1k00", "vee", "between", None, 2),
    "3": ("1100", "vee", "out", None, 1.5),
    "bent 3": ("hh00", "vee", "up", None, 0.5),
    "w": ("111o", "apart", "opposed", 3, 1.5),
    "7": ("11o1", "apart", "opposed", 2, 0.5),
    "8": ("1o11", "apart", "opposed", 1, 0.7),
    "open 8": ("1f11", "apart", "out", None, 2),
    "f": ("o111", "apart", "opposed", 0, 3),
    "y": ("0001", "loose", "out", None, 3),
    "i": ("0001", "together", "over", None, 1.5),
    "horns": ("1001", "loose", "over", None, 0.5),
    "open horns": ("1001", "loose", "out", None, 0.5),
    "limp": ("llll", "loose", "up", None, 0),
}
# Within a sign, a shape opens or closes, and seldom becomes an unrelated one.
_CHANGES = (
    "5>flat o, 5>flat o, 5>s, 5>s, curved 5>flat o, flat c>flat o, c>s, 5>claw, flat>bent flat, open flat>bent flat, "
    "open flat>open a, 1>x, s>1, l>pinch, g>pinch, l>bent l, v>bent v, v>u, 3>beak, 3>bent 3, 5>8, 5>f, o>5, 5>y"
)

BENDS, SIDEWAYS, THUMB, TOUCH = slice(12), slice(12, 16), slice(16, 25), slice(25, 29)


def _row(fingers: str, spread: str, thumb: str, touched: int | None) -> Array:
    angles = np.radians([*(bend for finger in fingers for bend in _FINGERS[finger]), *_SPREADS[spread]])
    return np.array([*angles, *np.ravel(_THUMBS[thumb]), *(0.85 * (finger == touched) for finger in range(4))])


NAMES = list(_SHAPES)
SHAPES = np.array([_row(*shape[:4]) for shape in _SHAPES.values()], np.float32)
FREQUENCIES = np.array([shape[4] for shape in _SHAPES.values()])
CHANGES = np.array([[NAMES.index(name) for name in pair.split(">")] for pair in _CHANGES.split(", ")])
LIMP = SHAPES[NAMES.index("limp")]


def hand_points(shapes: Array) -> Array:
    """[..., 21, 3] for shapes [..., 29]."""
    lead = shapes.shape[:-1]
    bend, sideways = shapes[..., BENDS].reshape(*lead, 4, 3).cumsum(-1), shapes[..., SIDEWAYS, None]
    reach, rise = (np.cos(bend) * _FINGER_BONES).cumsum(-1), (np.sin(bend) * _FINGER_BONES).cumsum(-1)
    fingers = np.zeros((*lead, 4, 4, 3), np.float32)
    fingers[..., 1:, :] = np.stack([reach * np.sin(sideways), reach * np.cos(sideways), rise], -1)
    fingers += _KNUCKLES[:, None]

    thumb = _THUMB_BASE + (shapes[..., THUMB].reshape(*lead, 3, 3) * _THUMB_BONES).cumsum(-2)
    pull = shapes[..., None, TOUCH] @ (fingers[..., 3, :] - thumb[..., 2:, :])
    points = np.zeros((*lead, 21, 3), np.float32)
    points[..., 1, :], points[..., 2:5, :] = _THUMB_BASE, thumb + pull * _THUMB_FOLLOWS
    points[..., 5:, :] = fingers.reshape(*lead, 16, 3)
    return points
