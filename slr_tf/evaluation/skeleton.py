"""Drawing clips [frames, 115, 3] as stick figures."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from slr_tf.core import landmarks
from slr_tf.core.landmarks import FINGER_CHAINS, LEFT_HAND, OUTER_LIPS, RIGHT_HAND, UPPER_BODY_CHAINS, Clip

_CHAINS = {
    "#666666": UPPER_BODY_CHAINS,
    "#cc79a7": [(*OUTER_LIPS, OUTER_LIPS[0])],
    "#0072b2": [[LEFT_HAND[joint] for joint in chain] for chain in FINGER_CHAINS],
    "#d55e00": [[RIGHT_HAND[joint] for joint in chain] for chain in FINGER_CHAINS],
}
_ENDS = [bone for chains in _CHAINS.values() for chain in chains for bone in pairwise(chain)]
_BONES = np.array([landmarks.positions(ends, landmarks.MODEL_POINTS) for ends in _ENDS])
_COLOURS = [colour for colour, chains in _CHAINS.items() for chain in chains for _ in pairwise(chain)]
_GHOST = "#d0d0d0"
LEGEND = "The left hand is blue, and the right hand orange."


def framing(*clips: Clip) -> tuple[NDArray[np.float32], float]:
    """The corner and the side of a square that holds every bone."""
    points = np.concatenate([clip[:, np.unique(_BONES), :2].reshape(-1, 2) for clip in clips])
    points = points[~np.isnan(points).any(1)]
    if not len(points):
        return np.zeros(2, np.float32), 1.0
    low, high = points.min(0), points.max(0)
    side = 1.08 * max(float((high - low).max()), 1e-3)
    return (low + high - side) / 2, side


def bones(frame: Clip, square: tuple[NDArray[np.float32], float]) -> NDArray[np.float32]:
    """[bones, 2 ends, x and y], from 0 to 1 within the square."""
    return (frame[_BONES, :2] - square[0]) / square[1]


def draw(axes: Axes, lines: NDArray[np.float32], columns: int = 1, is_ghost: bool = False) -> LineCollection:
    """Draw the `bones` of `columns` frames."""
    axes.set(xlim=(0, columns), ylim=(1, 0), aspect="equal", xticks=[], yticks=[], frame_on=False)
    collection = LineCollection(list(lines), colors=_GHOST if is_ghost else _COLOURS, linewidths=1.3, capstyle="round")
    axes.add_collection(collection, autolim=False)
    return collection


def draw_strip(axes: Axes, clip: Clip, before: Clip | None = None, columns: int = 6) -> None:
    """Evenly spaced frames side by side, over those of `before` in grey."""
    layers = [clip] if before is None else [before, clip]
    square = framing(*layers)
    for layer in layers:
        moments = ((np.arange(columns) + 0.5) / columns * len(layer)).astype(int)
        lines = [bones(layer[moment], square) + np.array([column, 0]) for column, moment in enumerate(moments)]
        draw(axes, np.concatenate(lines), columns, is_ghost=layer is not clip)
