"""Tables with one row per point and frame, as in the asl-signs competition."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import FACE_WITH_IRISES, NUM_POINTS, PARTS, Clip, Points
from slr_tf.readers.checks import MAX_FRAMES, check_frame_count
from slr_tf.readers.table_checks import SEQUENCE, SequenceFaults, blaming_sequence, count_rows
from slr_tf.readers.tables import Table, as_codes, as_floats, as_integers
from slr_tf.readers.text import column_name

_KEYS = ("frame", "type", "landmark_index")
LONG_COLUMNS = frozenset((*_KEYS, "x", "y", "z"))
_SIZES = {name: len(points) for name, points in PARTS.items()} | {"face": FACE_WITH_IRISES}
_MAX_ROWS_PER_FRAME = sum(_SIZES.values())
Integers = NDArray[np.integer]
# The `type`, as its place in PARTS, and the `landmark_index` of each row of a frame, in the competition's order.
PART_CODES = np.concatenate([np.full(len(points), code, np.int32) for code, points in enumerate(PARTS.values())])
INDICES_IN_PART = np.concatenate([np.arange(len(points), dtype=np.int32) for points in PARTS.values()])


def read_long_table(table: Table, points: Points, faults: SequenceFaults | None) -> Iterator[tuple[str | None, Clip]]:
    """Each sequence's id and clip [frames, points, 3]. A table of one sequence is one clip, whose id is None.

    Rows may come in any order, and those of missing points may be left out.
    """
    if absent := sorted(LONG_COLUMNS - {"z"} - set(table.names)):
        raise InputError(f"it has no column {', '.join(absent)}, nor any named like x_left_hand_0")
    rows = count_rows(table)
    ids, sequence = as_codes(table.read_complete([SEQUENCE])[SEQUENCE]) if SEQUENCE in table.names else ([], None)
    if len(ids) < 2 and rows > MAX_FRAMES * _MAX_ROWS_PER_FRAME:
        check_frame_count(math.ceil(rows / NUM_POINTS))
    axes = [name for name in "xyz" if name in table.names]
    columns = table.read_complete(_KEYS, axes)
    frame, index = as_integers(columns["frame"]), as_integers(columns["landmark_index"])
    names, codes = as_codes(columns["type"])
    parts = list(map(column_name, names))
    if unknown := [name for name in parts if name not in PARTS]:
        raise InputError(f"its type {unknown[0]!r} is not one of {', '.join(PARTS)}")
    values = [as_floats(columns[name]) for name in axes]

    if sequence is None or (sequence == sequence[0]).all():
        yield None, _assemble(frame, parts, codes, index, values, points)
        return
    by_sequence = np.split(np.argsort(sequence, kind="stable"), np.cumsum(np.bincount(sequence))[:-1])
    for name, own in zip(ids, by_sequence, strict=False):
        if len(own):  # a categorical column keeps the ids of rows that were filtered out
            with blaming_sequence(name, faults):
                yield name, _assemble(frame[own], parts, codes[own], index[own], [each[own] for each in values], points)


def _assemble(
    frame: Integers, parts: list[str], codes: Integers, index: Integers, values: list[NDArray], points: Points
) -> Clip:
    rows = len(frame)
    chosen: Integers
    cells: Integers | slice = slice(None)
    if _is_in_kaggles_order(frame, parts, codes, index):
        check_frame_count(count := rows // NUM_POINTS)
        chosen = (np.arange(0, rows, NUM_POINTS)[:, None] + _as_array(points)).ravel()
    else:
        count, chosen, cells = _locate(frame, parts, codes, index, points)
    clip = np.full((count * len(points), 3), np.nan, np.float32)
    for axis, column in enumerate(values):
        with np.errstate(over="ignore"):  # what overflows is refused as infinite
            clip[cells, axis] = column[chosen]
    return clip.reshape(count, len(points), 3)


def _is_in_kaggles_order(frame: Integers, parts: list[str], codes: Integers, index: Integers) -> bool:
    """Comparing every row with what is expected is quicker than placing it."""
    if len(frame) % NUM_POINTS or parts != list(PARTS):
        return False
    frames, codes, index = (values.reshape(-1, NUM_POINTS) for values in (frame, codes, index))
    first = frames[:, :1]
    checks = (codes == PART_CODES, index == INDICES_IN_PART, frames == first, first[1:] > first[:-1])
    return all(check.all() for check in checks)


@cache
def _as_array(points: Points) -> Integers:
    return np.array(points)


def _locate(
    frame: Integers, parts: list[str], codes: Integers, index: Integers, points: Points
) -> tuple[int, Integers, Integers]:
    """The number of frames, the rows that hold `points`, and where each belongs in [frames * points]."""
    outside = (index < 0) | (index >= np.array([_SIZES[name] for name in parts])[codes])
    if outside.any():
        row = outside.argmax()
        raise InputError(f"{parts[codes[row]]} has no landmark_index {index[row]}")
    # Counted from 0 with no gaps, as the competition's loader does.
    distinct, frame = np.unique(frame, return_inverse=True)
    check_frame_count(len(distinct))
    rows = np.flatnonzero(index < np.array([len(PARTS[name]) for name in parts])[codes])
    frame, point = frame[rows], (np.array([PARTS[name][0] for name in parts])[codes] + index)[rows]
    if np.bincount(frame * NUM_POINTS + point, minlength=1).max() > 1:
        raise InputError("a point appears twice in one frame; tell clips or people apart with a sequence_id column")
    slots = np.full(NUM_POINTS, -1)
    slots[_as_array(points)] = np.arange(len(points))
    wanted = slots[point] >= 0
    return len(distinct), rows[wanted], (frame * len(points) + slots[point])[wanted]
