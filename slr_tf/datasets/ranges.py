"""The part of a file that a row of an index means."""

import math
import re
from collections.abc import Iterable
from itertools import repeat
from typing import Any

import pandas as pd

from slr_tf.core.errors import InputError, blaming
from slr_tf.readers.spans import FIRST, LAST

# In order of preference.
RANGE_COLUMNS = (("frame_start", "frame_end"), ("start_time", "end_time"), ("start", "end"))
_CLOCK = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{1,9}(?:[.,]\d*)?)")


def read_ranges(table: pd.DataFrame) -> pd.DataFrame:
    """`frame_start` and `frame_end` for each row of an index, from its frames or from its times and `fps`."""
    if not (pair := next((pair for pair in RANGE_COLUMNS if pair[0] in table), None)):
        return pd.DataFrame({"frame_start": FIRST, "frame_end": LAST}, table.index)
    starts, ends = (table[name].str.strip() for name in pair)
    if pair[0] == "start" and not (starts + " " + ends).str.contains(r":|[.,]\d*[1-9]").any():
        raise InputError(
            "its start and end could be frames or seconds; name the columns frame_start and frame_end, "
            "or start_time and end_time beside a column fps"
        )
    ranges = []
    for line, start, end, rate in zip(table.index, starts, ends, table.get("fps", repeat("")), strict=False):
        with blaming(f"line {line}"):
            ranges.append(_from_frames(start, end) if "frame_start" in pair else _from_times(start, end, rate.strip()))
    return pd.DataFrame(ranges, table.index, ["frame_start", "frame_end"])


def shares_test_frames(parts: Iterable[Any]) -> bool:
    """Whether a test clip overlaps another among the rows of one file. One frame may end a sign and start the next."""
    reach = {True: 0.0, False: 0.0}
    for part in sorted(parts, key=lambda part: part.frame_start):
        is_test = part.split == "test"
        if part.frame_start < reach[not is_test]:
            return True
        reach[is_test] = max(reach[is_test], math.inf if part.frame_end == LAST else part.frame_end)
    return False


def _from_frames(start: str, end: str) -> tuple[int, int]:
    first, last = _frame(start, FIRST), _frame(end, LAST)
    if first == 0:
        raise InputError("its first frame is 0, but frames count from 1, and the last frame is included")
    return _ordered(first, last)


def _from_times(start: str, end: str, rate: str) -> tuple[int, int]:
    if not (start or end):
        return FIRST, LAST
    if not re.fullmatch(r"\d{1,4}([.,]\d*)?", rate) or not (fps := float(rate.replace(",", "."))):
        raise InputError("its times need a frame rate; add a column fps, or give frame_start and frame_end")
    return _ordered(round(_seconds(start or "0") * fps) + 1, round(_seconds(end) * fps) if end else LAST)


def _ordered(first: int, last: int) -> tuple[int, int]:
    if first < FIRST or LAST != last < first:
        raise InputError(f"there is no frame from {first} to {last}")
    return first, last


def _frame(cell: str, default: int) -> int:
    # Not 1.000, which may be a thousand.
    if not (match := re.fullmatch(r"(-?\d{1,9})([.,]0{1,2})?", cell or str(default))):
        raise InputError(f"{cell!r} is not the number of a frame")
    return int(match[1])


def _seconds(cell: str) -> float:
    if not (match := _CLOCK.fullmatch(cell)):
        raise InputError(f"{cell!r} is not a time, such as 62.5 or 00:01:02.5")
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
    return 3600 * hours + 60 * minutes + seconds
