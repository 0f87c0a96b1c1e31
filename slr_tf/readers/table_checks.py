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
# What is wrong with each sequence that could not be read, by its id.
SequenceFaults = dict[str | None, str]


@lru_cache(16)  # the files of a data set share their header
def check_columns(header: tuple[str, ...]) -> None:
    """Refuse a table, long or wide, in which coordinates would go unread."""
    names = set(map(column_name, header))
    if known := names & COORDINATES:
        if lone := sorted({f"{axis}{name[1:]}" for name in known for axis in "xy"} - names):
            raise InputError(f"it has no column {lone[0]}, though it has that point's other coordinates")
        if {"type", "landmark_index"} <= names:
            example = min(known)
            raise InputError(
                f"it mixes a row per point, as in landmark_index, with a column per point, as in {example}"
            )
    others = [name for name in map(column_name, header) if name not in known and not _NEEDLESS.search(name)]
    unread = [name for name in others if _X.search(name) and _X.sub("y", name) in names]
    if len(unread) >= _FEWEST_POINTS:
        raise InputError(
            f"its columns such as {unread[0]} are not understood; name them as in x_left_hand_0 and y_pose_11"
        )
    if unread:
        warn_unread(f"the columns {', '.join(unread)} and their other axes")


def count_rows(table: Table) -> int:
    if not (count := sum(table.group_sizes)):
        raise InputError("it has no rows")
    if count > MAX_ROWS:
        raise InputError(f"its {count:,} rows are past the limit of {MAX_ROWS:,}; divide it")
    return count


@contextmanager
def blaming_sequence(name: str | None, faults: SequenceFaults | None) -> Iterator[None]:
    """Put a sequence's name in front of its fault, and note that in `faults`, if given, in place of raising it."""
    try:
        yield
    except InputError as error:
        cause = str(error) if name is None else f"sequence {name}: {error}"
        if faults is None:
            raise InputError(cause) from error
        faults[name] = cause
