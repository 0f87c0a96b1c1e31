"""Text tables with a sample in each row: a held hand shape, or a whole clip as SPOTER writes it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import HAND_NAMES, LEFT_HAND, NOSE, NUM_POINTS, POSE, POSE_NAMES, RIGHT_HAND, SHOULDERS, Clip
from slr_tf.readers.arrays import from_array
from slr_tf.readers.checks import check_frame_count, warn_unread
from slr_tf.readers.tables import TOTAL
from slr_tf.readers.text import as_class, read_delimited, unescape_formula

_HAND = len(RIGHT_HAND)
# For a row without names: how many points and axes so many values are.
_SHAPES = {hands * _HAND * axes: (hands * _HAND, axes) for hands in (1, 2) for axes in (2, 3)}
_WITHOUT_HANDS = (33, 468, 478, 501, 511)  # the pose, the face, or both
_ROWS_AT_ONCE = 1024
_NUMBER = re.compile("[-+\N{MINUS SIGN}]?(\\d+[.,]?\\d*|[.,]\\d+)(e[-+]?\\d+)?", re.IGNORECASE)
_AXIS = re.compile(r"(?<![a-z])(x|y|z|v|vis|visibility)(?![a-z])")
_NUMBERED = re.compile(r"[a-z_ ]*(\d+)")
_OF_A_CLIP = re.compile(r"frame(id|no|num|number|idx|index)?|time(stamp)?|t|sequence(id)?")
_ROW_NUMBER = re.compile(r"|index|unnamed\d*")

_FINGERS = [
    f"{name}{joint}" for name in ("index", "middle", "ring", "little") for joint in ("mcp", "pip", "dip", "tip")
]
_SPOTER_HAND = ("wrist", "thumbcmc", "thumbmp", "thumbip", "thumbtip", *_FINGERS)
_SPOTER_SIDES = {"0": LEFT_HAND, "left": LEFT_HAND, "1": RIGHT_HAND, "right": RIGHT_HAND}
_SPOTER_JOINTS = {
    **{name.lower().replace("_", ""): point for name, point in zip(POSE_NAMES, POSE, strict=True)},
    **{name + side: hand[at] for at, name in enumerate(_SPOTER_HAND) for side, hand in _SPOTER_SIDES.items()},
}


@dataclass(frozen=True)
class SampleTable:
    """`rows` are by line number. `places` has the column of each point and axis, and `others` names the rest."""

    rows: dict[int, list[str]]
    places: NDArray[np.intp]
    others: dict[int, str]
    layout: str | None = None
    joints: tuple[int, ...] = ()  # the points, if each cell lists a clip's frames

    def clips(self, layout: str | None) -> Iterator[tuple[str, Clip]]:
        """Each row's number among the samples, from 1, and its clip."""
        lines = list(self.rows)
        for start in range(0, len(lines), _ROWS_AT_ONCE):
            some = lines[start : start + _ROWS_AT_ONCE]
            if self.joints:
                clips: Iterable[Clip] = map(self._moving, some)
            else:
                values = np.array([self._values(line, self._cells(line)) for line in some])
                clips = from_array(values.reshape(-1, *self.places.shape), self.layout or layout)[:, None]
            yield from ((str(number), clip) for number, clip in enumerate(clips, start + 1))

    def _cells(self, line: int) -> list[str]:
        return [self.rows[line][at] for at in self.places.flat]

    def _moving(self, line: int) -> Clip:
        lists = [cell.strip("[] ").split(",") for cell in self._cells(line)]
        if len(set(map(len, lists))) > 1:
            raise InputError(f"line {line}: its joints have different numbers of frames")
        check_frame_count(frames := len(lists[0]))
        values = self._values(line, [cell for cells in lists for cell in cells]).reshape(-1, 2, frames)
        clip = np.full((frames, NUM_POINTS, 3), np.nan, np.float32)
        clip[:, self.joints, :2] = np.where(values.any(1, keepdims=True), values, np.nan).transpose(2, 0, 1)
        # The published tables come from Apple's Vision, whose y runs upwards.
        if np.nansum(np.sign(clip[:, [NOSE], 1] - clip[:, SHOULDERS, 1])) > 0:
            clip[..., 1] = 1 - clip[..., 1]
        return clip

    @staticmethod
    def _values(line: int, cells: list[str]) -> NDArray[np.float64]:
        try:
            return np.array([float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-") or "nan") for cell in cells])
        except ValueError as error:
            raise InputError(f"line {line}: {str(error).partition(': ')[2][:40]} is not a coordinate") from None


def read_sample_table(path: Path) -> SampleTable | None:
    """None if the file is another kind of table."""
    first, header, delimiter, body = read_delimited(path, _has_coordinates, str.strip)
    if not _has_coordinates(header):
        return None
    while not header[-1]:
        header.pop()
    reader = csv.reader(io.StringIO(body), delimiter=delimiter, skipinitialspace=True)
    rows = {first + reader.line_num: [cell.strip() for cell in row] for row in reader}  # noqa: B035
    # Files that were joined end to end repeat their header.
    has_header = sum("." in cell or "," in cell for cell in header) < _HAND and _is_header(header)
    rows = {line: row for line, row in rows.items() if any(row) and not (has_header and row[: len(header)] == header)}
    rows = rows if has_header else {first: header} | rows
    if not (table := _by_names(header, rows) if has_header else _by_place(header, rows)):
        return None
    for line, row in rows.items():
        if any(row[len(header) :]) or len(row) <= table.places.max():
            raise InputError(f"line {line}: it has {len(row)} cells, and line {first} has {len(header)}")
        row += [""] * (len(header) - len(row))
        for at in table.others:
            row[at] = unescape_formula(row[at])
    labels = [row[at] for row in rows.values() for at in list(table.others)[:1]]
    if len(labels) > 2 and TOTAL.fullmatch(labels[-1]) and labels.count(labels[-1]) == 1:
        warn_unread(f"the row of totals at the end of {path}")
        rows.popitem()
    return table


def _has_coordinates(cells: Iterable[str]) -> bool:
    names = [cell.lower() for cell in cells if len(cell) < 64]
    return sum(bool(_NUMBER.fullmatch(name) or _AXIS.search(name) or _NUMBERED.fullmatch(name)) for name in names) > 41


def _is_header(cells: list[str]) -> bool:
    """Whether these are names, or the numbers that pandas gives to columns."""
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    return len(numbers) < _HAND or numbers in [[str(at + n) for n in range(len(numbers))] for at in (0, 1)]


def _by_place(row: list[str], rows: dict[int, list[str]]) -> SampleTable | None:
    """The label is the first cell, or else the last."""
    if len(row) - 1 not in _SHAPES:
        return None
    first, last = ([each[at] for each in rows.values() if len(each) >= len(row)] for at in (0, len(row) - 1))
    at = len(row) - 1 if _are_coordinates(first) and not _are_coordinates(last) else 0
    if at == 0 and (_are_coordinates(first) or (len(set(first)) == len(first) > 3 and "".join(first).isdecimal())):
        return None  # times, or the numbers of a clip's frames
    return SampleTable(rows, np.delete(np.arange(len(row)), at).reshape(_SHAPES[len(row) - 1]), {at: "label"})


def _are_coordinates(cells: list[str]) -> bool:
    """Fractions, or a wrist that is always at 0.0."""
    if not all(_NUMBER.fullmatch(cell) for cell in cells if cell):
        return False
    return set(cells) <= {"0.0", "0,0"} or not all(as_class(cell).isdecimal() for cell in cells if cell)


def _by_names(header: list[str], rows: dict[int, list[str]]) -> SampleTable | None:
    points: dict[str, dict[str, int]] = {}
    for at, name in enumerate(map(str.lower, header)):
        if axis := _AXIS.search(name):
            point = name[: axis.start()] + name[axis.end() :]
            if points.setdefault(point, {}).setdefault(axis[1], at) != at:
                raise InputError(f"it has two columns named {header[at]}")
    points = {point: axes for point, axes in points.items() if axes.keys() >= {"x", "y"}}
    numbered = {at: int(match[1]) for at, name in enumerate(header) if (match := _NUMBERED.fullmatch(name.lower()))}
    taken = {at for axes in points.values() for at in axes.values()} or numbered.keys()
    others = {at: name for at, name in enumerate(header) if at not in taken and not _ROW_NUMBER.fullmatch(_key(name))}
    if not others or any(_OF_A_CLIP.fullmatch(_key(name)) for name in others.values()):
        return None
    if len(joints := [point for point in points if _key(point) in _SPOTER_JOINTS]) > _HAND:
        places = np.array([[points[joint][axis] for axis in "xy"] for joint in joints])
        return SampleTable(rows, places, others, joints=tuple(_SPOTER_JOINTS[_key(joint)] for joint in joints))
    if len(points) in _WITHOUT_HANDS:
        raise InputError(f"its {len(points)} points are a pose or a face, so it has no hands; track the videos again")
    if not points and len(numbered) in _SHAPES:
        return SampleTable(rows, np.reshape(sorted(numbered, key=numbered.__getitem__), _SHAPES[len(numbered)]), others)
    ranks = {point: _rank(point) for point in points}
    if len(set(ranks.values())) < max(len(points), 1):
        return None
    if len(points) not in (_HAND, 2 * _HAND):
        raise InputError(f"its columns of {len(points)} points are not understood; a hand has x and y for {_HAND}")
    axes = "xyz" if all("z" in each for each in points.values()) else "xy"
    places = np.array([[points[point][axis] for axis in axes] for point in sorted(points, key=ranks.__getitem__)])
    sides = sorted({side for side, *_ in ranks.values()})
    return SampleTable(rows, places, others, ",".join(sides) if all(sides) else None)


def _rank(point: str) -> tuple:
    """A point's side if it is named, and then its numbers or its place among MediaPipe's names."""
    side = re.search(r"left|right|(?<![a-z])[lr]h?(?![a-z])", point)
    named = [at for at, name in enumerate(HAND_NAMES) if _key(name) in _key(point)]
    return (
        {"l": "left_hand", "r": "right_hand"}[side[0][0]] if side else "",
        *map(int, re.findall(r"\d+", point)),
        *named,
    )


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
