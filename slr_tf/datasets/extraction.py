"""A data set of videos to one of landmarks, in the asl-signs layout."""

import hashlib
import json
import logging
import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from slr_tf.core.errors import InputError, blaming, collecting, listed
from slr_tf.core.files import PathLike, exclusive, remove_leftovers, staged
from slr_tf.core.landmarks import Clip
from slr_tf.core.workers import count_workers
from slr_tf.datasets.extracted_index import CLIPS, Entry, ExtractedIndex
from slr_tf.datasets.index import Index, read_index
from slr_tf.datasets.kaggle_layout import long_table
from slr_tf.datasets.ranges import FIRST, LAST, cut
from slr_tf.readers import read_landmarks

logger = logging.getLogger(__name__)

# Each MediaPipe process holds its own copy of the models.
_MAX_DEFAULT_WORKERS = 8


def extract_landmarks(
    videos: PathLike, out: PathLike, *, skip_bad: bool = False, workers: int | None = None
) -> pd.DataFrame:
    """Track each video of an index, or of a folder per sign, add it to the index in `out`, and return that index.

    Videos that are done and unchanged are not tracked again. Edits to the index and the label map in `out` are kept,
    and so are the clips of other sources. A video that is no longer in this source loses its row and its landmarks.

    Args:
        videos: An index, a folder that holds one, or a folder with a folder of videos for each sign.
        out: The folder for the landmarks and their index.
        skip_bad: Leave out videos that are unreadable or show no hand. Otherwise one error names them all.
        workers: How many videos are tracked at once. The default is one for each core, up to 8.
    """
    root, workers = Path(out), count_workers(workers, _MAX_DEFAULT_WORKERS)
    if Path(videos).is_dir() and root.resolve().is_relative_to(Path(videos).resolve()):
        raise InputError(f"{out}: it lies inside {videos}, where it would be taken for a sign; choose another folder")
    index = read_index(videos)
    with exclusive(root):
        ExtractedIndex(root, type(index.task))  # refuses a folder that it cannot add to, before hours of tracking
        remove_leftovers(root / CLIPS)
        paths = _extract_all(index, root, skip_bad, workers)
        # Read again, since the user may have edited it meanwhile.
        extracted = ExtractedIndex(root, type(index.task))
        extracted.mapped = extracted.mapped or (index.task.labels if index.has_map else ())
        source, entries = _relative(Path(videos), root), []
        for row in index.table.loc[sorted(paths)].itertuples():
            video, frames = _relative(index.folder / row.path, root), (row.frame_start, row.frame_end)
            cells = {"path": paths[row.Index], "source_video": row.path, "participant_id": row.signer}
            cells |= {index.task.column: row.label, "split": row.split}
            entries.append(Entry(source=source, video=video, frames=frames, cells=cells))
        return extracted.update(source, entries)


def _relative(path: Path, root: Path) -> str:
    """So that the videos and their landmarks can be moved together. A video that is a link keeps its own name."""
    whole = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    return os.path.relpath(whole, root.resolve()) if whole.drive == root.resolve().drive else str(whole)


def _extract_all(index: Index, root: Path, skip_bad: bool, workers: int) -> dict[int, str]:
    """The landmark file of each clip that gives one, by the clip's number."""
    videos = defaultdict(list)
    for row in index.table.itertuples():
        videos[row.path].append(row)
    paths: dict[int, str] = {}
    faults: list[str] = []

    def extract(video: str) -> None:
        for number, name, clip in _track(index.folder / video, videos[video], root, faults):
            if clip is not None:
                # A failure here, such as a full disk, is not the video's fault, and stops the work.
                with blaming(root / name), staged(root / name) as draft, open(draft, "wb") as file:
                    long_table(clip).to_parquet(file)
            paths[number] = name

    pool = ThreadPoolExecutor(workers)
    try:
        list(tqdm(pool.map(extract, videos), total=len(videos), unit="video", disable=None))
    finally:
        pool.shutdown(cancel_futures=True)
    if faults and not (skip_bad and paths):
        raise InputError(f"these give no clip (--skip-bad leaves them out; the rest are kept):{listed(sorted(faults))}")
    if faults:
        logger.warning("Left out:%s", listed(sorted(faults)))
    return paths


def _track(video: Path, rows: list[Any], root: Path, faults: list[str]) -> Iterator[tuple[int, str, Clip | None]]:
    """Each row's number, the name of its landmark file, and its clip unless that file exists already."""
    read = cache(partial(read_landmarks, video))  # tracked once for all its ranges
    with collecting(faults):
        with blaming(video):
            status = video.stat()
        for row in rows:
            frames = [] if (row.frame_start, row.frame_end) == (FIRST, LAST) else [row.frame_start, row.frame_end]
            identity = json.dumps([row.path, status.st_size, status.st_mtime_ns, *frames])
            name = f"{CLIPS}/{hashlib.sha256(identity.encode()).hexdigest()[:16]}.parquet"
            whole = None if (root / name).exists() else read()
            with collecting(faults), blaming(video):
                yield row.Index, name, None if whole is None else cut(whole, row.frame_start, row.frame_end)
