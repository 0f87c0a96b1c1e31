"""Which parts an array holds in what order."""

import math
from contextlib import suppress
from functools import cache
from itertools import permutations, product

from numpy.typing import NDArray

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import FACE_WITH_IRISES, NUM_POINTS, PARTS
from slr_tf.readers.checks import say_once
from slr_tf.readers.geometry import HANDS, Arrangement, Block, Geometry
from slr_tf.readers.handedness import order_of_two_hands

_IRISES = FACE_WITH_IRISES - len(PARTS["face"])
MAX_VALUES_PER_FRAME = 4 * (NUM_POINTS + _IRISES)
# Most tutorials flatten each frame in this order, with the pose's visibility.
_TUTORIAL, _TUTORIAL_WIDTHS = ("pose", "face", *HANDS), (1662, 1692)
_CITIZEN, _CITIZEN_SHAPE = ("pose", *HANDS[::-1], "face"), (NUM_POINTS, 2)
# The shapes of a frame that has no body, and for two hands the number of axes.
_ONE_HAND, _TWO_HANDS = ((42,), (63,), (21, 2), (21, 3)), {(126,): 3, (42, 2): 2, (42, 3): 3}


def parse_layout(layout: str) -> tuple[str, ...]:
    names = tuple(name.strip() for name in layout.split(","))
    if not set(names) <= set(PARTS) or len(set(names)) < len(names):
        raise InputError(f"the layout {layout!r} is not a list of some of {', '.join(PARTS)}")
    return names


def could_hold_landmarks(frame_shape: tuple[int, ...]) -> bool:
    return bool(_arrangements(frame_shape))


def split_parts(array: NDArray, layout: str | None = None) -> dict[str, NDArray]:
    """Views [frames, points, axes] of the parts of [frames, points, axes] or [frames, values], in their order.

    The order is `layout`, or the one that is usual for this shape, or else the only one that the geometry allows.
    Geometry that plainly shows another order overrules the usual one, and has a `layout` refused.
    """
    shape, arrangements = list(array.shape), _arrangements(array.shape[1:])
    names = _usual_order(array.shape) if layout is None else parse_layout(layout)
    if layout is None and array.shape[1:] in _ONE_HAND:
        say_once("A hand with no side named is stored as the right hand. --layout left_hand changes that.")
        names = HANDS[1:]
    elif layout is None and array.shape[1:] in _TWO_HANDS:
        names = order_of_two_hands(array.reshape(len(array), 2, len(PARTS[HANDS[0]]), _TWO_HANDS[array.shape[1:]]))
    expected = arrangements.get(names)
    if layout is not None and not expected:
        raise InputError(f"its shape {shape} does not fit the layout {','.join(names)}")
    if not arrangements:
        raise InputError(f"its shape {shape} fits no --layout of MediaPipe's face, hands and pose")
    geometry = Geometry(array.reshape(len(array), math.prod(shape[1:])), arrangements.values())
    if expected and geometry.confirms(expected):
        return geometry.parts(expected)
    best = geometry.best(expected)
    if expected and (expected in best or (not geometry.recognises(best[0]) and geometry.has_hands_on_arms(expected))):
        return geometry.parts(expected)
    if layout is None and array.shape[1:] == _CITIZEN_SHAPE and any(_is_like_citizen(tuple(each)) for each in best):
        # Its order is trusted, as a default order is, unless the wrists prove another.
        with suppress(InputError):
            return split_parts(array, ",".join(_CITIZEN))
    sides_are_sure = any(_has_usual_sides(tuple(each), array.shape) for each in best) or geometry.proves_sides(best[0])
    is_told = sides_are_sure and geometry.read_alike(best) and geometry.recognises(best[0])
    if layout is not None:
        advice = f"it is {','.join(best[0])}, which is read with no --layout" if is_told else "check it"
        raise InputError(f"where the body's parts lie contradicts --layout {','.join(names)}; {advice}")
    if not is_told:
        raise InputError(f"its shape {shape} does not tell which parts it holds in what order; {_ask()}")
    return geometry.parts(best[0])


def _ask() -> str:
    # No order is given as an example, since it might be taken for advice.
    return f"give --layout the names of its parts in their order, between commas (any of {'; '.join(PARTS)})"


def _usual_order(shape: tuple[int, ...]) -> tuple[str, ...]:
    if len(shape) == 3:
        return tuple(PARTS) if shape[1] in (NUM_POINTS, NUM_POINTS + _IRISES) else ()
    return _TUTORIAL if shape[1] in _TUTORIAL_WIDTHS else ()


def _is_like_citizen(order: tuple[str, ...]) -> bool:
    return (order[0], order[-1]) == (_CITIZEN[0], _CITIZEN[-1])


def _has_usual_sides(order: tuple[str, ...], shape: tuple[int, ...]) -> bool:
    """The left hand comes before the right, except in ASL Citizen's arrays."""
    hands = tuple(name for name in order if name in HANDS)
    if shape[1:] == _CITIZEN_SHAPE and _is_like_citizen(order):
        return hands == HANDS[::-1]
    return hands != HANDS[::-1]


@cache
def _arrangements(frame_shape: tuple[int, ...]) -> dict[tuple[str, ...], Arrangement]:
    """Every order of some of the parts that fills a frame of this shape exactly."""
    # The number of axes of most parts, and of the pose, which may have a visibility.
    forms = [form for form in ((3, 3), (3, 4), (2, 2), (4, 4)) if len(frame_shape) == 1 or form == frame_shape[1:] * 2]
    orders = [order for count in range(1, len(PARTS) + 1) for order in permutations(PARTS, count)]
    found: dict[tuple[str, ...], Arrangement] = {}
    for order, (axes, pose_axes), irises in product(orders, forms, (0, _IRISES)):
        blocks, end = {}, 0
        for name in order:
            block = Block(end, len(PARTS[name]) + irises * (name == "face"), pose_axes if name == "pose" else axes)
            blocks[name], end = block, end + block.points * block.axes
        if end == math.prod(frame_shape):
            found.setdefault(order, blocks)
    return found
