"""The clips that an index lists, read into memory or handed on one by one."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from slr_tf.core.errors import InputError, blaming, collecting, listed, listed_by_cause
from slr_tf.core.files import PathLike
from slr_tf.core.landmarks import ALL_POINTS, MODEL_POINTS, Clip, Points, expand
from slr_tf.core.options import NO_OPTIONS, DataOptions
from slr_tf.core.workers import count_workers
from slr_tf.datasets.index import Index, read_index
from slr_tf.datasets.ranges import shares_test_frames
from slr_tf.readers import read_clips
from slr_tf.readers.checks import tidy
from slr_tf.readers.spans import WHOLE, cut
from slr_tf.readers.video import needs_tracking, read_spans
from slr_tf.tasks import Task

logger = logging.getLogger(__name__)

# Each MediaPipe process holds its own copy of the models.
MAX_DEFAULT_WORKERS = 8


@dataclass(frozen=True)
class LoadedClips:
    """Labelled clips in memory.

    Attributes:
        task: The task, with all the labels of the data set.
        table: A row per clip, indexed by the clip's place in the data set: `label`, `signer`, `split`, `path`,
            `sequence_id`, `source_video`, `frames` and `fingerprint`. The split is "" where the data marks none.
        clips: The clip [frames, 115, 3] of MODEL_POINTS for each row of `table`, by the row's index.
    """

    task: Task
    table: pd.DataFrame
    clips: dict[int, Clip]

    def read(self, rows: pd.DataFrame) -> Iterator[Clip]:
        """The clips [frames, 543, 3] of some rows of `table`, NaN in the points that no model reads."""
        return (expand(self.clips[number], MODEL_POINTS) for number in rows.index)


def load_clips(
    data: PathLike | Index,
    options: DataOptions = NO_OPTIONS,
    *,
    splits: Collection[str] | None = None,
    skip_bad: bool = False,
    workers: int | None = None,
) -> LoadedClips:
    """Read any data set that `write_records` accepts into memory, without TensorFlow. It draws no validation split.

    Args:
        data: An index, a folder that holds one, or a folder with a folder of clips for each sign.
        options: What the files do not tell, such as the layout of arrays.
        splits: Read only the clips of these splits, of which "" is that of the unmarked clips. The default is all.
        skip_bad: Leave out unreadable clips. Otherwise one error names them all.
        workers: How many files are read at once. The default is one for each core, up to 8.
    """
    workers = count_workers(workers, MAX_DEFAULT_WORKERS)
    index = data if isinstance(data, Index) else read_index(data, options)
    table = index.table if splits is None else index.table[index.table.split.isin(list(splits))]
    if table.empty:
        raise InputError(f"{index.folder}: all its clips are marked as {' or '.join(sorted(set(index.table.split)))}")
    files, faults = rows_by_file(table), list[str]()

    def read(path: str) -> list[tuple[int, Clip]]:
        found = read_rows(index, files[path], MODEL_POINTS, faults)
        return [(row.Index, clip) for row, clip in found]

    pool = ThreadPoolExecutor(workers)
    try:
        done = tqdm(pool.map(read, files), total=len(files), unit="file", disable=None, delay=2)
        clips = dict(sorted((pair for pairs in done for pair in pairs), key=lambda pair: pair[0]))
    finally:
        pool.shutdown(cancel_futures=True)
    check_faults(faults, len(clips), skip_bad)
    if faults:
        logger.warning("Left out:%s", listed(sorted(faults)))
    measures = {"frames": list(map(len, clips.values())), "fingerprint": list(map(fingerprint, clips.values()))}
    return LoadedClips(index.task, table.loc[list(clips)].assign(**measures), clips)


def rows_by_file(table: pd.DataFrame) -> dict[str, list[Any]]:
    files = defaultdict(list)
    for row in table.itertuples():
        files[row.path].append(row)
    return files


def read_rows(index: Index, rows: list[Any], points: Points, faults: list[str]) -> Iterator[tuple[Any, Clip]]:
    """The rows of an index that name one file, each with its clip. The file is read or tracked once.

    A row that gives no clip is explained in `faults`.
    """
    source, waiting = index.folder / rows[0].path, {row.Index: row for row in rows}
    read, of_file = _track if needs_tracking(source) else _read, list[str]()
    with collecting(of_file):
        for row, clip in read(source, rows, points, index.options):
            del waiting[row.Index]
            if isinstance(clip, InputError):
                faults.append(f"{source}: {clip}")
            else:
                yield row, clip
    faults += [f"{fault} ({len(waiting)} clips)" if len(waiting) > 1 else fault for fault in of_file]


def fingerprint(clip: Clip, points: Points = MODEL_POINTS) -> int:
    """Recognises a clip in other splits, records and runs, whichever points they store."""
    shared = clip if points == MODEL_POINTS else clip.take(MODEL_POINTS, axis=1)
    return int.from_bytes(hashlib.sha256(shared.data).digest()[:8], "little", signed=True)


def check_faults(faults: list[str], clips_read: int, skip_bad: bool) -> None:
    if not clips_read:
        raise InputError(f"no clip can be read:{listed_by_cause(sorted(faults))}")
    if faults and not skip_bad:
        raise InputError(f"these cannot be read (--skip-bad leaves them out):{listed(sorted(faults))}")


def _track(source: Path, rows: list[Any], points: Points, options: DataOptions) -> Iterator[tuple[Any, Any]]:
    _check_parts_of_one_clip(source, rows)
    by_span = {(row.frame_start, row.frame_end): row for row in rows}
    with blaming(source):
        for span, clip in read_spans(source, by_span, options.every_frame):
            if not isinstance(clip, InputError):
                clip = tidy(clip if points == ALL_POINTS else clip.take(points, axis=1), points)
            elif span != WHOLE and len(rows) > 1:
                clip = InputError(f"frames {span[0]} to {span[1]}: {clip}")
            yield by_span[span], clip


def _read(source: Path, rows: list[Any], points: Points, options: DataOptions) -> Iterator[tuple[Any, Any]]:
    waiting = defaultdict(list)
    for row in rows:
        waiting[row.sequence_id].append(row)
    causes: dict[str | None, str] = {}
    for sequence_id, clip in read_clips(source, points, causes, options.layout, image_size=options.image_size):
        if sequence_id is None:
            _check_parts_of_one_clip(source, rows)
            waiting = defaultdict(list, {"": rows})
        for row in waiting.pop(sequence_id or "", []):
            try:
                yield row, cut(clip, row.frame_start, row.frame_end)
            except InputError as error:
                yield row, error
    for name, unread in waiting.items():
        cause = causes.get(name) or causes.get(None) or f"it has no sequence_id {name!r}"
        cause += "" if name or causes else "; it holds several clips, so it needs an index or is one"
        yield from ((row, InputError(cause)) for row in unread)


def _check_parts_of_one_clip(source: Path, rows: list[Any]) -> None:
    """The rows' sequence ids only number them, so they must differ in their frames."""
    if len(rows) > 1:
        if len({(row.frame_start, row.frame_end) for row in rows}) < len(rows):
            raise InputError(f"{source}: it holds one clip, and the index lists it {len(rows)} times")
        if shares_test_frames(rows):
            raise InputError(f"{source}: a test clip and another clip share some of its frames")
