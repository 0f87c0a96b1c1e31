"""Tables with one row per frame and columns such as `x_face_0`, as in the asl-fingerspelling competition."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from slr_tf.errors import InputError
from slr_tf.landmarks import ALL_POINTS, Clip, Points, column_names
from slr_tf.readers.checks import check_frame_count, tidy
from slr_tf.readers.columns import to_numpy

_SEQUENCE = "sequence_id"
_KNOWN_COLUMNS = frozenset(column_names(ALL_POINTS))
_ROWS_PER_BATCH = 4096
# Arrow holds about 3 MB for each column that it is reading, several times the values themselves.
_COLUMNS_PER_READ = 32
# A larger row group is read in several passes. The competition's take one, or two with the whole face.
_VALUES_PER_PASS = 2**27


def is_wide(file: pq.ParquetFile) -> bool:
    return not _KNOWN_COLUMNS.isdisjoint(file.schema_arrow.names)


def read_wide_table(
    file: pq.ParquetFile, points: Points, spoiled: dict[str | None, str] | None
) -> Iterator[tuple[str | None, Clip]]:
    """Stream each sequence's id and clip [frames, points, 3], reading only the columns of `points`.

    A table with no `sequence_id` is one clip, whose id is None. Columns that the table lacks are missing points.
    """
    stored = set(file.schema_arrow.names)
    ids, sequence, frame = _read_keys(file, stored)
    rows_by_sequence = np.split(np.lexsort((frame, sequence)), np.cumsum(np.bincount(sequence))[:-1])
    rank = np.empty(len(sequence), np.intp)
    is_sound = np.zeros(len(ids), bool)
    for number, rows in enumerate(rows_by_sequence):
        with _judging(ids[number], spoiled):
            check_frame_count(len(rows))
            if (np.diff(frame[rows]) == 0).any():
                raise InputError(f"a frame number appears twice; tell clips apart with a {_SEQUENCE} column")
            rank[rows], is_sound[number] = np.arange(len(rows)), True

    # Only the sequences that have begun and not ended are in memory.
    unfinished: dict[int, Clip] = {}
    start = 0
    for values in _read_values(file, stored, points):
        owners = sequence[start : start + len(values)]
        ranks = rank[start : start + len(values)]
        start += len(values)
        for number in np.unique(owners[is_sound[owners]]).tolist():
            rows = rows_by_sequence[number]
            clip = unfinished.setdefault(number, np.empty((len(rows), len(points), 3), np.float32))
            clip[ranks[owners == number]] = values[owners == number]
            if rows.max() < start:
                with _judging(ids[number], spoiled):
                    yield ids[number], tidy(unfinished.pop(number))


@contextmanager
def _judging(name: str | None, spoiled: dict[str | None, str] | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        cause = str(error) if name is None else f"sequence {name}: {error}"
        if spoiled is None:
            raise InputError(cause) from error
        spoiled[name] = cause


def _read_keys(file: pq.ParquetFile, stored: set[str]) -> tuple[list[str | None], NDArray[np.int64], NDArray[np.int64]]:
    """The distinct sequence ids, and each row's position among them and frame number."""
    count = file.metadata.num_rows
    if not count:
        raise InputError("it has no rows")
    keys = file.read([name for name in (_SEQUENCE, "frame") if name in stored], use_threads=False)
    if blank := [name for name in keys.column_names if keys[name].null_count]:
        raise InputError(f"its column {blank[0]} has empty cells")
    frame = to_numpy(keys["frame"], pa.int64()) if "frame" in stored else np.arange(count)
    if _SEQUENCE not in stored:
        return [None], np.zeros(count, np.int64), frame
    encoded = keys[_SEQUENCE].cast(pa.string()).combine_chunks().dictionary_encode()
    return encoded.dictionary.to_pylist(), to_numpy(encoded.indices, pa.int64()), frame


def _read_values(file: pq.ParquetFile, stored: set[str], points: Points) -> Iterator[Clip]:
    wanted = column_names(points)
    slots = {name: slot for slot, name in enumerate(wanted) if name in stored}
    if not slots:
        raise InputError("it has no column of the hands, pose or lips")
    names, rows_per_pass = list(slots), _VALUES_PER_PASS // len(wanted)
    for group in range(file.num_row_groups):
        count = file.metadata.row_group(group).num_rows
        for start in range(0, count, rows_per_pass):
            rows = slice(start, min(start + rows_per_pass, count))
            values = np.empty((len(wanted), rows.stop - start), np.float32)
            values[[name not in slots for name in wanted]] = np.nan
            for first in range(0, len(names), _COLUMNS_PER_READ):
                table = file.read_row_group(group, names[first : first + _COLUMNS_PER_READ], use_threads=False)
                for name, column in zip(table.column_names, table.columns, strict=True):
                    values[slots[name]] = to_numpy(column, pa.float32(), rows)
            for first in range(0, values.shape[1], _ROWS_PER_BATCH):
                yield values[:, first : first + _ROWS_PER_BATCH].T.copy().reshape(-1, len(points), 3)
