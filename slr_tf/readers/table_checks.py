"""The columns, limits and faults that long and wide tables share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import ALL_POINTS, column_names
from slr_tf.readers.checks import warn_unread
from slr_tf.readers.tables import Table
from slr_tf.readers.text import column_name

SEQUENCE = "sequence_id"
COORDINATES = frozenset(column_names(ALL_POINTS))
# An x that stands alone, as in x1, 0_x and nose_x.
_X = re.compile(r"(?<![a-z])x(?![a-z])")
# A long table's own x, the irises, and metres beside the fractions.
_NEEDLESS = re.compile(r"^x$|^x_face_4(6[89]|7[0-7])$|world")
_FEWEST_POINTS = 5  # a box has two corners, and perhaps a centre
MAX_ROWS = 50_000_000


def check_columns(table: Table) -> None:
    """Refuse a table, long or wide, in which coordinates would go unread."""
    if fault := _unread_columns(tuple(table.header)):
        raise InputError(fault)


@lru_cache(16)  # the files of a data set share their header
def _unread_columns(header: tuple[str, ...]) -> str | None:
    names = set(map(column_name, header))
    if known := names & COORDINATES:
        if lone := sorted({f"{axis}{name[1:]}" for name in known for axis in "xy"} - names):
            return f"it has no column {lone[0]}, though it has that point's other coordinates"
        if {"type", "landmark_index"} <= names:
            return f"it mixes a row per point, as in landmark_index, with a column per point, as in {min(known)}"
    others = [name for name in map(column_name, header) if name not in known and not _NEEDLESS.search(name)]
    unread = [name for name in others if _X.search(name) and _X.sub("y", name) in names]
    if len(unread) >= _FEWEST_POINTS:
        return f"its columns such as {unread[0]} are not understood; name them as in x_left_hand_0 and y_pose_11"
    if unread:
        warn_unread(f"the columns {', '.join(unread)} and their other axes")
    return None


def check_row_count(count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(f"its {count:,} rows are past the limit of {MAX_ROWS:,}; divide it")


@contextmanager
def judging(name: str | None, spoiled: dict[str | None, str] | None) -> Iterator[None]:
    """Put a sequence's name in front of its fault, and note that in `spoiled`, if given, in place of raising it."""
    try:
        yield
    except InputError as error:
        cause = str(error) if name is None else f"sequence {name}: {error}"
        if spoiled is None:
            raise InputError(cause) from error
        spoiled[name] = cause
