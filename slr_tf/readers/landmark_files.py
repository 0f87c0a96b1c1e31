"""The way in for every file that holds clips."""

import csv
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.files import PathLike
from slr_tf.core.landmarks import ALL_POINTS, Clip, Points
from slr_tf.readers.array_files import labels_of_stack, read_frame_folder, read_npy, read_npz, read_stack
from slr_tf.readers.arrays import from_array
from slr_tf.readers.checks import tidy
from slr_tf.readers.in_memory import as_clip
from slr_tf.readers.long_table import LONG_COLUMNS, read_long_table
from slr_tf.readers.pose_files import read_pose
from slr_tf.readers.sample_tables import read_sample_table
from slr_tf.readers.table_checks import SequenceFaults, blaming_sequence, check_columns
from slr_tf.readers.tables import CsvTable, ParquetTable, Table
from slr_tf.readers.text import TEXT_SUFFIXES
from slr_tf.readers.unread import why_unread
from slr_tf.readers.video import PHOTO_SUFFIXES, VIDEO_SUFFIXES, needs_tracking, read_video
from slr_tf.readers.wholebody import is_mmpose_json, read_mmpose_json
from slr_tf.readers.wide_table import WIDE_COLUMNS, is_wide, read_wide_table

_PARQUET_SUFFIXES = (".parquet", ".pq")
SUFFIXES = (*_PARQUET_SUFFIXES, *TEXT_SUFFIXES, ".npy", ".npz", ".pose", *VIDEO_SUFFIXES, *PHOTO_SUFFIXES)
_COLUMNS = LONG_COLUMNS | WIDE_COLUMNS


def read_clips(
    path: PathLike,
    points: Points = ALL_POINTS,
    faults: SequenceFaults | None = None,
    layout: str | None = None,
    *,
    image_size: tuple[int, int] | None = None,
) -> Iterator[tuple[str | None, Clip]]:
    """Each clip of a file as float32 [frames, points, 3], with its sequence id if the file has ids.

    Args:
        path: A landmark file, a folder with a file for each frame, a video or a photograph.
        points: The points to read, out of the 543.
        faults: If given, a bad sequence's cause is noted here under its id, and the file's others are still read.
        layout: The parts of an array in their order, as in "pose,left_hand,right_hand".
        image_size: The width and the height by which to divide coordinates that are pixels.
    """
    file, points = Path(path), tuple(points)
    with blaming(path, pa.ArrowException, csv.Error, UnicodeError):
        if not (file.stat().st_size or file.is_dir()):
            raise InputError("it is empty")
        for name, clip in _read_as_stored(file, points, faults, layout):
            with blaming_sequence(name, faults):
                yield name, tidy(clip, points, image_size)


def read_landmarks(
    source: Any,
    sequence_id: str | int | None = None,
    *,
    layout: str | None = None,
    image_size: tuple[int, int] | None = None,
) -> Clip:
    """One clip as float32 [frames, 543, 3], NaN where a point is missing.

    Args:
        source: A file, a folder of frames, an array, or a list of MediaPipe results.
        sequence_id: Which clip to read, from a file that holds several.
        layout: The order of the parts within an array, as for `read_clips`.
        image_size: The width and the height by which to divide the pixel coordinates of a file or an array.
    """
    if not isinstance(source, str | os.PathLike):
        clip = from_array(np.asarray(source), layout) if image_size else as_clip(source, layout).copy()
        return tidy(clip, image_size=image_size)
    clips = read_clips(source, layout=layout, image_size=image_size)
    if sequence_id is None:
        (_, clip), *others = islice(clips, 2)
        if others:
            raise InputError(f"{source}: it holds several clips; name a sequence_id, or use read_clips")
        return clip
    for name, clip in clips:
        if name == str(sequence_id):
            return clip
    raise InputError(f"{source}: it has no sequence {sequence_id}")


def _read_as_stored(
    file: Path, points: Points, faults: SequenceFaults | None, layout: str | None
) -> Iterator[tuple[str | None, Clip]]:
    suffix = "" if file.is_dir() else file.suffix.lower()
    if suffix in TEXT_SUFFIXES:
        table = CsvTable(file, _COLUMNS)
        if is_wide(table) or "landmark_index" in table.names or not (samples := read_sample_table(file)):
            yield from _read_table(table, points, faults)
        else:
            yield from ((name, _select(clip, points)) for name, clip in samples.clips(layout))
    elif labels_of_stack(file):
        yield from ((name, _select(clip, points)) for name, clip in read_stack(file, layout, faults))
    elif suffix in _PARQUET_SUFFIXES:
        # Opened here, because Arrow would read a path as a URL.
        with pa.OSFile(os.fsencode(file)) as source:
            yield from _read_table(ParquetTable(source, _COLUMNS), points, faults)
    else:
        if not len(clip := _read_whole(file, suffix, layout)):
            raise InputError("it has no frames")
        yield None, _select(clip, points)


def _select(clip: Clip, points: Points) -> Clip:
    return clip if points == ALL_POINTS else clip.take(points, axis=1)


def _read_table(table: Table, points: Points, faults: SequenceFaults | None) -> Iterator[tuple[str | None, Clip]]:
    check_columns(tuple(table.header))
    return (read_wide_table if is_wide(table) else read_long_table)(table, points, faults)


def _read_whole(file: Path, suffix: str, layout: str | None) -> Clip:
    if needs_tracking(file):
        return read_video(file)
    if file.is_dir():
        return read_frame_folder(file, layout)
    if suffix in (".npy", ".npz"):
        return (read_npy if suffix == ".npy" else read_npz)(file, layout)
    if suffix == ".pose":
        return read_pose(file)
    if is_mmpose_json(file):
        return read_mmpose_json(file)
    raise InputError(why_unread(file) or f"its name ends in none of {' '.join(SUFFIXES)}")
