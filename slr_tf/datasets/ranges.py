"""The part of a file that a row of an index means."""

import logging
import math
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from slr_tf.core.errors import InputError, blaming, collecting
from slr_tf.readers import read_landmarks
from slr_tf.readers.spans import FIRST, LAST
from slr_tf.readers.video import VIDEO_SUFFIXES
from slr_tf.tracking.tracker import frame_times

logger = logging.getLogger(__name__)

Clock = Callable[[float], float]  # how many frames have passed after so many seconds
_USUAL_RATES = (24, 25, 30, 50, 60)
# In order of preference.
RANGE_COLUMNS = (("frame_start", "frame_end"), ("start_time", "end_time"), ("start", "end"))
_CLOCK = re.compile(r"(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{1,9}(?:[.,]\d*)?)")


def read_ranges(table: pd.DataFrame, folder: Path, fps: float | None = None) -> pd.DataFrame:
    """`frame_start` and `frame_end` for each row of an index, from its frames or its times.

    Times are turned into frames by the row's own fps, or else by a video's own clock, or else by `fps`.
    """
    if not (pair := next((pair for pair in RANGE_COLUMNS if pair[0] in table), None)):
        return pd.DataFrame({"frame_start": FIRST, "frame_end": LAST}, table.index)
    starts, ends = (table[name].str.strip() for name in pair)
    if pair[0] == "start" and not (starts + " " + ends).str.contains(r":|[.,]\d*[1-9]").any():
        raise InputError(
            "its start and end could be frames or seconds; name the columns frame_start and frame_end, "
            "or start_time and end_time"
        )
    ranges, rates = [], table.get("fps", pd.Series("", table.index)).str.strip()

    @cache
    def clock_of(path: str) -> Clock:
        return _clock_of(folder / path, fps, (_seconds(end) for end in ends[table.path == path] if end))

    for line, path, start, end, rate in zip(table.index, table.path, starts, ends, rates, strict=True):
        with blaming(f"line {line}"):
            if "frame_start" in pair or not (start or end):
                ranges.append(_from_frames(start, end))
            else:
                times = _seconds(start or "0"), _seconds(end) if end else None
                ranges.append(_from_times(*times, _steady(_rate(rate)) if rate else clock_of(path)))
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


def _from_times(start: float, end: float | None, clock: Clock) -> tuple[int, int]:
    return _ordered(round(clock(start)) + 1, LAST if end is None else round(clock(end)))


def _steady(rate: float) -> Clock:
    return lambda seconds: seconds * rate


def _rate(cell: str) -> float:
    if not re.fullmatch(r"\d{1,4}([.,]\d*)?", cell) or not (rate := float(cell.replace(",", "."))):
        raise InputError(f"its times need a frame rate, and its fps is {cell!r}")
    return rate


def _clock_of(file: Path, fps: float | None, ends: Iterable[float]) -> Clock:
    if file.suffix.lower() in VIDEO_SUFFIXES:
        return _clock_of_video(file)
    if fps:
        return _steady(fps)
    # Landmarks keep no times. If the index runs to the file's very last frame at a usual rate, that is the rate.
    with collecting([]):
        frames, last = len(read_landmarks(file)), max(ends, default=0)
        if len(rates := [rate for rate in _USUAL_RATES if math.isclose(last * rate, frames, abs_tol=0.1)]) == 1:
            logger.info("%s: read at %d frames a second, since its %d frames end at %g s.", file, *rates, frames, last)
            return _steady(*rates)
    raise InputError("its times need a frame rate; give --fps or a column fps, or else frame_start and frame_end")


def _clock_of_video(video: Path) -> Clock:
    """By each frame's own time, since phones and screen recorders vary their rate."""
    times = np.zeros(0)
    with collecting([]):  # an unreadable video is reported with the others, when the clips are read
        times = np.array(frame_times(video))
    if len(times) < 2 or times[-1] == times[0]:
        return _steady(max(_USUAL_RATES))
    times, rate = times - times[0], (len(times) - 1) / (times[-1] - times[0])
    return lambda seconds: float(np.interp(seconds, times, np.arange(len(times))) + max(seconds - times[-1], 0) * rate)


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
