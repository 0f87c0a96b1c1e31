"""Tables with one row per frame and columns such as `x_face_0`, as in the asl-fingerspelling competition."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import Clip, Points, column_names
from slr_tf.readers.checks import check_frame_count
from slr_tf.readers.table_checks import COORDINATES, SEQUENCE, SequenceFaults, blaming_sequence, count_rows
from slr_tf.readers.tables import Table, as_codes, as_floats, as_integers

WIDE_COLUMNS = COORDINATES | {SEQUENCE, "frame"}
_ROWS_PER_BATCH = 4096
# Arrow holds about 3 MB for each column that it is reading, several times the values themselves.
_COLUMNS_PER_READ = 32
# A larger row group is read in several passes. The competition's take one, or two with the whole face.
_VALUES_PER_PASS = 2**27


def is_wide(table: Table) -> bool:
    return not COORDINATES.isdisjoint(table.names)


def read_wide_table(table: Table, points: Points, faults: SequenceFaults | None) -> Iterator[tuple[str | None, Clip]]:
    """Stream each sequence's id and clip [frames, points, 3], reading only the columns of `points`.

    A table with no `sequence_id` is one clip, whose id is None. Columns that the table lacks are missing points.
    """
    ids, sequence, frame = _read_keys(table)
    rows_by_sequence = np.split(np.lexsort((frame, sequence)), np.cumsum(np.bincount(sequence))[:-1])
    rank = np.empty(len(sequence), np.intp)
    is_readable = np.zeros(len(ids), bool)
    for number, rows in enumerate(rows_by_sequence):
        if not len(rows):  # a categorical column keeps the ids of rows that were filtered out
            continue
        with blaming_sequence(ids[number], faults):
            check_frame_count(len(rows))
            if (np.diff(frame[rows]) == 0).any():
                raise InputError(f"a frame number appears twice; tell clips apart with a {SEQUENCE} column")
            rank[rows], is_readable[number] = np.arange(len(rows)), True

    # Only the sequences that have begun and not ended are in memory.
    unfinished: dict[int, Clip] = {}
    start = 0
    for values in _read_values(table, points):
        owners = sequence[start : start + len(values)]
        ranks = rank[start : start + len(values)]
        start += len(values)
        for number in np.unique(owners[is_readable[owners]]).tolist():
            rows = rows_by_sequence[number]
            clip = unfinished.setdefault(number, np.empty((len(rows), len(points), 3), np.float32))
            clip[ranks[owners == number]] = values[owners == number]
            if rows.max() < start:
                yield ids[number], unfinished.pop(number)


def _read_keys(table: Table) -> tuple[Sequence[str | None], NDArray[np.integer], NDArray[np.integer]]:
    """The distinct sequence ids, and each row's position among them and frame number."""
    count = count_rows(table)
    if SEQUENCE not in table.names:
        check_frame_count(count)
    keys = table.read_complete([name for name in (SEQUENCE, "frame") if name in table.names])
    frame = as_integers(keys["frame"]) if "frame" in keys else np.arange(count)
    if SEQUENCE not in keys:
        return [None], np.zeros(count, np.int64), frame
    return *as_codes(keys[SEQUENCE]), frame


def _read_values(table: Table, points: Points) -> Iterator[Clip]:
    wanted = column_names(points)
    slots = {name: slot for slot, name in enumerate(wanted) if name in table.names}
    if not slots:
        raise InputError("it has no column of the hands, pose or lips")
    names, rows_per_pass = list(slots), _VALUES_PER_PASS // len(wanted)
    for group, count in enumerate(table.group_sizes):
        for start in range(0, count, rows_per_pass):
            rows = slice(start, min(start + rows_per_pass, count))
            values = np.empty((len(wanted), rows.stop - start), np.float32)
            values[[name not in slots for name in wanted]] = np.nan
            for first in range(0, len(names), _COLUMNS_PER_READ):
                for name, column in table.read(names[first : first + _COLUMNS_PER_READ], group).items():
                    with np.errstate(over="ignore"):  # what overflows is refused as infinite
                        values[slots[name]] = as_floats(column)[rows]
            for first in range(0, values.shape[1], _ROWS_PER_BATCH):
                yield values[:, first : first + _ROWS_PER_BATCH].T.copy().reshape(-1, len(points), 3)
