"""Tables with one row per point and frame, as in the asl-signs competition."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from slr_tf.errors import InputError
from slr_tf.landmarks import NUM_POINTS, PARTS, Clip, Points
from slr_tf.readers.checks import MAX_FRAMES, check_frame_count, tidy
from slr_tf.readers.columns import to_numpy

COLUMNS = ("frame", "type", "landmark_index", "x", "y", "z")


def read_long_table(file: pq.ParquetFile, points: Points) -> Clip:
    """The clip [frames, points, 3]. Rows may come in any order, and those of missing points may be left out."""
    if absent := sorted(set(COLUMNS) - set(file.schema_arrow.names)):
        raise InputError(f"it has no column {', '.join(absent)}")
    if file.metadata.num_rows > MAX_FRAMES * NUM_POINTS:
        check_frame_count(-(-file.metadata.num_rows // NUM_POINTS))
    table = file.read(COLUMNS, use_threads=False)
    if not table.num_rows:
        raise InputError("it has no rows")
    if blank := [name for name in COLUMNS[:3] if table[name].null_count]:
        raise InputError(f"its column {blank[0]} has empty cells")

    frame, count = _rank_frames(to_numpy(table["frame"], pa.int64()))
    point = _point_numbers(table)
    if np.bincount(frame * NUM_POINTS + point).max() > 1:
        raise InputError("a point appears twice in one frame; a file holds one clip of one person")

    slots = np.full(NUM_POINTS, -1)
    slots[list(points)] = np.arange(len(points))
    slot = slots[point]
    rows = np.flatnonzero(slot >= 0)
    cells = frame[rows] * len(points) + slot[rows]
    clip = np.full((count * len(points), 3), np.nan, np.float32)
    for axis, name in enumerate("xyz"):
        clip[cells, axis] = to_numpy(table[name], pa.float32(), rows)
    return tidy(clip.reshape(count, len(points), 3))


def _rank_frames(numbers: NDArray[np.int64]) -> tuple[NDArray[np.intp], int]:
    """Each row's frame counted from 0 with no gaps, as the competition's loader does, and the number of frames."""
    # Runs of one number are ranked together, which for an ordinary file leaves one number per frame to sort.
    starts = np.flatnonzero(np.concatenate([[True], numbers[1:] != numbers[:-1]]))
    distinct, ranks = np.unique(numbers[starts], return_inverse=True)
    check_frame_count(len(distinct))
    return np.repeat(ranks, np.diff(starts, append=len(numbers))), len(distinct)


def _point_numbers(table: pa.Table) -> NDArray[np.int64]:
    kinds = table["type"].combine_chunks()
    if not pa.types.is_dictionary(kinds.type):
        kinds = kinds.dictionary_encode()
    names = kinds.dictionary.to_pylist()
    if unknown := [name for name in names if name not in PARTS]:
        raise InputError(f"its type {unknown[0]!r} is not one of {', '.join(PARTS)}")
    codes = to_numpy(kinds.indices, pa.int64())
    index = to_numpy(table["landmark_index"], pa.int64())
    outside = (index < 0) | (index >= np.array([len(PARTS[name]) for name in names])[codes])
    if outside.any():
        row = outside.argmax()
        raise InputError(f"{names[codes[row]]} has no landmark_index {index[row]}")
    return np.array([PARTS[name][0] for name in names])[codes] + index
