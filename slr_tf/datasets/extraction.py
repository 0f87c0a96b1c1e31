"""A data set of videos to one of landmarks, in the asl-signs layout."""

import hashlib
import json
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from slr_tf.core.errors import InputError, blaming, collecting, listed
from slr_tf.core.files import PathLike, exclusive, remove_leftovers, staged
from slr_tf.core.landmarks import ALL_POINTS
from slr_tf.core.options import NO_OPTIONS, DataOptions
from slr_tf.core.workers import count_workers
from slr_tf.datasets.extracted_index import CLIPS, Entry, ExtractedIndex
from slr_tf.datasets.index import Index, read_index
from slr_tf.datasets.kaggle_layout import long_table
from slr_tf.datasets.loading import MAX_DEFAULT_WORKERS, check_faults, read_rows, rows_by_file
from slr_tf.readers.spans import WHOLE

logger = logging.getLogger(__name__)


def extract_landmarks(
    videos: PathLike,
    out: PathLike,
    *,
    options: DataOptions = NO_OPTIONS,
    skip_bad: bool = False,
    workers: int | None = None,
) -> pd.DataFrame:
    """Track each video or photograph of a data set, add it to the index in `out`, and return that index.

    Videos that are done and unchanged are not tracked again. Edits to the index and the label map in `out` are kept,
    and so are the clips of other sources. A video that is no longer in this source loses its row and its landmarks.

    Args:
        videos: An index, a folder that holds one, or a folder with a folder of videos or photographs for each sign.
        out: The folder for the landmarks and their index.
        options: What the files do not tell, such as the tier of ELAN files.
        skip_bad: Leave out videos that are unreadable or show no hand. Otherwise one error names them all.
        workers: How many videos are tracked at once. The default is one for each core, up to 8.
    """
    root, workers = Path(out), count_workers(workers, MAX_DEFAULT_WORKERS)
    if Path(videos).is_dir() and root.resolve().is_relative_to(Path(videos).resolve()):
        raise InputError(f"{out}: it lies inside {videos}, where it would be taken for a sign; choose another folder")
    index = read_index(videos, options)
    if (repeated := index.table.duplicated(["path", "frame_start", "frame_end"])).any():
        file = index.folder / index.table.path[repeated.idxmax()]
        raise InputError(f"{file}: it is listed for several clips, as only landmarks can be; use build_records")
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
    videos = rows_by_file(index.table)
    paths: dict[int, str] = {}
    faults: list[str] = []

    def extract(video: str) -> None:
        source, names = index.folder / video, {}
        with collecting(faults), blaming(source):
            names = _landmark_files(source, videos[video], index.options)
        paths.update({number: name for number, name in names.items() if (root / name).exists()})
        new = [row for row in videos[video] if row.Index in names and row.Index not in paths]
        for row, clip in read_rows(index, new, ALL_POINTS, faults) if new else ():
            # A failure here, such as a full disk, is not the video's fault, and stops the work.
            with blaming(path := root / names[row.Index]), staged(path) as draft, open(draft, "wb") as file:
                long_table(clip).to_parquet(file)
            paths[row.Index] = names[row.Index]

    pool = ThreadPoolExecutor(workers)
    try:
        list(tqdm(pool.map(extract, videos), total=len(videos), unit="file", disable=None))
    finally:
        pool.shutdown(cancel_futures=True)
    if faults and paths and not skip_bad:
        raise InputError(f"these give no clip (--skip-bad leaves them out; the rest are kept):{listed(sorted(faults))}")
    check_faults(faults, len(paths), skip_bad)
    if faults:
        logger.warning("Left out:%s", listed(sorted(faults)))
    return paths


def _landmark_files(source: Path, rows: list[Any], options: DataOptions) -> dict[int, str]:
    """The name of each row's landmark file, which changes when its source does."""
    files = [path.stat() for path in (source, *(source.iterdir() if source.is_dir() else ()))]
    version = [sum(file.st_size for file in files), max(file.st_mtime_ns for file in files)]
    version += filter(None, [options.every_frame, options.layout, options.image_size])
    names = {}
    for row in rows:
        span = row.frame_start, row.frame_end
        identity = json.dumps([row.path, *version, *(span if span != WHOLE else ())])
        names[row.Index] = f"{CLIPS}/{hashlib.sha256(identity.encode()).hexdigest()[:16]}.parquet"
    return names
