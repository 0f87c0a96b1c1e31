"""A data set of videos to one of landmarks, in the asl-signs layout."""

import hashlib
import json
import logging
import os
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from slr_tf.core.errors import InputError, SetupError, blaming, listed
from slr_tf.core.files import PathLike, exclusive, remove_leftovers, staged
from slr_tf.core.landmarks import Clip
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

    Videos that are done and unchanged are not tracked again. Those that are unreadable or show no hand are all named
    in one error, unless `skip_bad` leaves them out. Edits to the index and the label map in `out` are kept, and so are
    the clips of other sources. A video that is no longer in this source loses its row and its landmarks.
    """
    if workers is not None and workers < 1:
        raise InputError("the number of workers must be at least 1")
    root = Path(out)
    if Path(videos).is_dir() and root.resolve().is_relative_to(Path(videos).resolve()):
        raise InputError(f"{out}: it lies inside {videos}, where it would be taken for a sign; choose another folder")
    index = read_index(videos)
    with exclusive(root):
        ExtractedIndex(root, type(index.task))  # refuses a folder that it cannot add to, before hours of tracking
        remove_leftovers(root / CLIPS)
        paths = _extract_all(index, root, skip_bad, workers or min(os.cpu_count() or 1, _MAX_DEFAULT_WORKERS))
        # Read again, since the user may have edited it meanwhile.
        extracted = ExtractedIndex(root, type(index.task))
        extracted.mapped = extracted.mapped or (index.task.labels if index.has_map else ())
        source, entries = _relative(Path(videos), root), []
        for clip in index.table.loc[sorted(paths)].itertuples():
            video, frames = _relative(index.folder / clip.path, root), (clip.frame_start, clip.frame_end)
            cells = {"path": paths[clip.Index], "source_video": clip.path, "participant_id": clip.signer}
            cells |= {index.task.column: clip.label, "split": clip.split}
            entries.append(Entry(source=source, video=video, frames=frames, cells=cells))
        return extracted.update(source, entries)


def _relative(path: Path, root: Path) -> str:
    """So that the videos and their landmarks can be moved together. A video that is a link keeps its own name."""
    whole = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    return os.path.relpath(whole, root.resolve()) if whole.drive == root.resolve().drive else str(whole)


def _extract_all(index: Index, root: Path, skip_bad: bool, workers: int) -> dict[int, str]:
    """The landmark file of each clip that gives one, by the clip's number."""
    videos = defaultdict(list)
    for clip in index.table.itertuples():
        videos[clip.path].append(clip)
    paths: dict[int, str] = {}
    faults: list[str] = []

    def extract(video: str) -> None:
        read = cache(partial(read_landmarks, index.folder / video))  # tracked once for all its ranges
        for clip in videos[video]:
            try:
                paths[clip.Index] = _extract(index.folder, clip, read, root)
            except _VideoError as error:
                faults.append(str(error))
                if not read.cache_info().currsize:
                    return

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


class _VideoError(Exception):
    """One video's fault. Any other, such as a full disk, stops the work."""


def _extract(folder: Path, row: Any, read: Callable[[], Clip], root: Path) -> str:
    frames = [] if (row.frame_start, row.frame_end) == (FIRST, LAST) else [row.frame_start, row.frame_end]
    try:
        with blaming(folder / row.path):
            status = (folder / row.path).stat()
        identity = json.dumps([row.path, status.st_size, status.st_mtime_ns, *frames])
        name = f"{CLIPS}/{hashlib.sha256(identity.encode()).hexdigest()[:16]}.parquet"
        if (root / name).exists():
            return name
        whole = read()
        with blaming(folder / row.path):
            clip = cut(whole, row.frame_start, row.frame_end)
    except SetupError:
        raise
    except InputError as error:
        raise _VideoError(error) from error
    with blaming(root / name), staged(root / name) as draft, open(draft, "wb") as file:
        long_table(clip).to_parquet(file)
    return name
