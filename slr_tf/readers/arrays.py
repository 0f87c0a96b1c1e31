"""Arrays of landmarks, whose order of parts is known only by convention or from the user."""

import math
from collections.abc import Mapping
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from slr_tf.errors import InputError
from slr_tf.landmarks import EARS, FACE_WITH_IRISES, NUM_POINTS, PARTS, POSE, SHOULDERS, Clip
from slr_tf.readers.checks import check_frame_count

_KAGGLE = ",".join(PARTS)
# Most tutorials flatten each frame in this order, with the pose's visibility.
_TUTORIAL, _TUTORIAL_WIDTHS = "pose,face,left_hand,right_hand", (1662, 1692)
# One for each other place where the pose can stand.
_OTHER_ORDERS = (
    _TUTORIAL,
    "face,pose,left_hand,right_hand",
    "face,left_hand,right_hand,pose",
    "left_hand,right_hand,pose,face",
    "left_hand,pose,right_hand,face",
)
_IRISES = FACE_WITH_IRISES - len(PARTS["face"])
_MAX_VALUES_PER_FRAME = 4 * (NUM_POINTS + _IRISES)
_HEAD, _SHOULDERS, _EARS = 11, [POSE.index(point) for point in SHOULDERS], [POSE.index(point) for point in EARS]


def is_one_frame(shape: tuple[int, ...]) -> bool:
    return len(shape) == 1 or (len(shape) == 2 and shape[1] <= 4)


def check_array(shape: tuple[int, ...], dtype: np.dtype) -> None:
    """Refuse what cannot be a clip, before it is loaded."""
    if dtype.kind not in "fiu":
        raise InputError(
            f"it holds {'Python objects, which are never unpickled' if dtype.hasobject else dtype}, not numbers"
        )
    frames, *frame = (1, *shape) if is_one_frame(shape) else shape or (1,)
    if len(frame) not in (1, 2) or math.prod(frame) > _MAX_VALUES_PER_FRAME:
        raise InputError(f"its shape {list(shape)} is not that of one clip, such as [frames, {NUM_POINTS}, 3]")
    check_frame_count(frames)


def from_array(array: NDArray, layout: str | None = None) -> Clip:
    """[frames, 543, 3] from [frames, points, axes], [frames, values] or one frame. `layout` orders the parts."""
    check_array(array.shape, array.dtype)
    if is_one_frame(array.shape):
        array = array[None]
    if layout is None:
        if array.ndim == 3 and array.shape[1] in (NUM_POINTS, NUM_POINTS + _IRISES):
            check_order(array)
            layout = _KAGGLE
        elif array.ndim == 2 and array.shape[1] in _TUTORIAL_WIDTHS:
            layout = _TUTORIAL
        else:
            raise InputError(
                f"its shape {list(array.shape)} does not tell which parts it holds in what order; "
                "name them, as in --layout pose,left_hand,right_hand"
            )
    return from_parts(_split(array, parse_layout(layout)), len(array))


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


def parse_layout(layout: str) -> list[str]:
    names = [name.strip() for name in layout.split(",")]
    if not set(names) <= set(PARTS) or len(set(names)) < len(names):
        raise InputError(f"the layout {layout!r} is not a list of some of {', '.join(PARTS)}")
    return names


def check_order(array: NDArray) -> None:
    """Refuse [frames, 543 or 553, axes] if a head and shoulders stand where another order has its pose."""
    if not len(array) or array.shape[2] < 2:
        return

    def has_body(layout: str, frame: NDArray) -> bool:
        before = layout.partition("pose")[0].split(",")[:-1]
        start = sum(len(PARTS[name]) for name in before) + ("face" in before) * (len(frame) - NUM_POINTS)
        return _is_head_and_shoulders(frame[start : start + _SHOULDERS[1] + 1, :2].tolist())

    middle = array[len(array) // 2]
    if has_body(_KAGGLE, middle):
        return
    for layout in _OTHER_ORDERS:
        if has_body(layout, middle) and sum(has_body(layout, frame) for frame in array) > len(array) / 2:
            raise InputError(f"its parts are not in the order {_KAGGLE}; name theirs, which may be --layout {layout}")


def _is_head_and_shoulders(pose: list[list[float]]) -> bool:
    """Whether the head is small, between the shoulders and above them. NaN fails every comparison."""
    (left, left_y), (right, right_y) = (pose[at] for at in _SHOULDERS)
    width, middle, level = left - right, (left + right) / 2, (left_y + right_y) / 2
    if not (abs(width) > 0.05 and abs(left_y - right_y) < abs(width) / 2):
        return False
    ears = (pose[_EARS[0]][0] - pose[_EARS[1]][0]) / width
    drops = [level - y for _, y in pose[:_HEAD]]
    is_between = all(abs(x - middle) < abs(width) / 2 for x, _ in pose[:_HEAD])
    return 0.2 < ears < 0.7 and is_between and min(drops) > max(drops) / 3 > 0


def _split(array: NDArray, names: list[str]) -> dict[str, NDArray]:
    flat = array.reshape(len(array), math.prod(array.shape[1:]))
    forms = [(array.shape[2],) * 2] if array.ndim == 3 else [(3, 3), (3, 4), (2, 2), (4, 4)]
    for (axes, pose_axes), irises in product(forms, (0, _IRISES)):
        shapes = [
            (len(PARTS[name]) + irises * (name == "face"), pose_axes if name == "pose" else axes) for name in names
        ]
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        if ends[-1] == flat.shape[1]:
            pieces = zip(names, np.split(flat, ends[:-1], 1), shapes, strict=True)
            return {name: piece.reshape(len(array), *shape) for name, piece, shape in pieces}
    raise InputError(f"its shape {list(array.shape)} does not fit the layout {','.join(names)}")
