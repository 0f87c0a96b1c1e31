"""Arrays of landmarks as clips."""

import math
from collections.abc import Mapping
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import FACE_WITH_IRISES, NUM_POINTS, PARTS, Clip
from slr_tf.readers.checks import check_frame_count
from slr_tf.readers.layouts import MAX_VALUES_PER_FRAME, split_parts
from slr_tf.readers.unread import OPENPOSE
from slr_tf.readers.wholebody import from_wholebody, is_wholebody

_MOST_PEOPLE = 16
_OPENPOSE_POINTS = (135, 137)


def is_one_frame(shape: tuple[int, ...]) -> bool:
    return len(shape) == 1 or (len(shape) == 2 and shape[1] <= 4)


def check_array(shape: tuple[int, ...], dtype: np.dtype) -> None:
    """Refuse what cannot be a clip, before it is loaded."""
    if dtype.kind not in "fiu":
        content = "Python objects, which are never unpickled" if dtype.hasobject else dtype
        raise InputError(f"it holds {content}, not numbers")
    frames, *frame = (1, *shape) if is_one_frame(shape) else shape or (1,)
    if is_wholebody(shape) and 0 < math.prod(frame[:-2]) <= _MOST_PEOPLE:
        frame = frame[-2:]
    if len(frame) not in (1, 2) or math.prod(frame) > MAX_VALUES_PER_FRAME:
        raise InputError(f"its shape {list(shape)} is not that of one clip, such as [frames, {NUM_POINTS}, 3]")
    check_frame_count(frames)


def from_array(array: NDArray, layout: str | None = None) -> Clip:
    """[frames, 543, 3] from [frames, points, axes], [frames, values] or one frame. `layout` orders the parts."""
    check_array(array.shape, array.dtype)
    if is_one_frame(array.shape):
        array = array[None]
    if layout is None and is_wholebody(array.shape):
        return from_wholebody(array)
    if array.ndim == 3 and array.shape[1] in _OPENPOSE_POINTS:
        raise InputError(OPENPOSE)
    return from_parts(split_parts(array, layout), len(array))


def from_parts(parts: Mapping[str, ArrayLike], frames: int) -> Clip:
    """From [frames, points, 2 to 4] for each part that was tracked. Irises and visibility are dropped."""
    clip = np.full((frames, NUM_POINTS, 3), np.nan, np.float32)
    for name, part in parts.items():
        values, points = np.asarray(part), PARTS[name]
        sizes = (len(points), FACE_WITH_IRISES) if name == "face" else (len(points),)
        if values.shape not in product([frames], sizes, (2, 3, 4)):
            raise InputError(f"its {name} has the shape {list(values.shape)}, not [{frames}, {len(points)}, 3]")
        with np.errstate(over="ignore"):  # what overflows is refused as infinite
            clip[:, points[0] : points[-1] + 1, : values.shape[2]] = values[:, : len(points), :3]
    return clip
