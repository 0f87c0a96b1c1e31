"""A data set of videos to one of landmarks, in the asl-signs layout."""

import hashlib
import json
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from slr_tf.errors import InputError, SetupError, blaming, listed
from slr_tf.files import PathLike, check_replaceable, remove_leftovers, staged
from slr_tf.kaggle_layout import long_table, write_index
from slr_tf.readers import read_landmarks
from slr_tf.readers.index import LABEL_MAPS, read_index
from slr_tf.tasks import Signs

logger = logging.getLogger(__name__)

_CLIPS = "extracted_landmarks"
# The first columns of the index, by which a later extraction knows that it may replace it.
_HEADER = "path,source_video,"
# Each MediaPipe process holds its own copy of the models.
_MAX_DEFAULT_WORKERS = 8


def extract_landmarks(
    videos: PathLike, out: PathLike, *, skip_bad: bool = False, workers: int | None = None
) -> pd.DataFrame:
    """Track each video of an index, or of a folder per sign, and return the new index.

    Videos that are done and unchanged are not tracked again. Those that are unreadable or show no hand are all named
    in one error, unless `skip_bad` leaves them out.
    """
    if workers is not None and workers < 1:
        raise InputError("the number of workers must be at least 1")
    root = Path(out)
    if Path(videos).is_dir() and root.resolve().is_relative_to(Path(videos).resolve()):
        raise InputError(f"{out}: it lies inside {videos}, where it would be taken for a sign; choose another folder")
    index = read_index(videos)
    check_replaceable(root / "train.csv", lambda path: path.read_bytes().startswith(_HEADER.encode()))
    check_replaceable(root / LABEL_MAPS[index.task.name], lambda _: (root / _CLIPS).exists())
    remove_leftovers(root / _CLIPS)
    faults: list[str] = []

    def extract(video: str) -> str | None:
        try:
            return _extract(index.folder, video, root)
        except _VideoError as error:
            faults.append(str(error))
            return None

    pool = ThreadPoolExecutor(workers or min(os.cpu_count() or 1, _MAX_DEFAULT_WORKERS))
    try:
        paths = list(tqdm(pool.map(extract, index.clips.path), total=len(index.clips), unit="video", disable=None))
    finally:
        pool.shutdown(cancel_futures=True)
    if faults and not (skip_bad and any(paths)):
        raise InputError(f"these give no clip (--skip-bad leaves them out; the rest are kept):{listed(sorted(faults))}")
    if faults:
        logger.warning("Left out:%s", listed(sorted(faults)))

    clips = index.clips
    columns = {"path": paths, "source_video": clips.path, "participant_id": clips.signer, "sequence_id": clips.index}
    table = pd.DataFrame(columns | {"sign" if isinstance(index.task, Signs) else "phrase": clips.label})
    table = (table.assign(split=clips.split) if (clips.split != "").all() else table).dropna(subset="path")
    with blaming(out):
        write_index(root, table, index.task)
    return table


class _VideoError(Exception):
    """One video's fault. Any other, such as a full disk, stops the work."""


def _extract(folder: Path, video: str, root: Path) -> str:
    try:
        with blaming(folder / video):
            status = (folder / video).stat()
        identity = json.dumps([video, status.st_size, status.st_mtime_ns])
        name = f"{_CLIPS}/{hashlib.sha256(identity.encode()).hexdigest()[:16]}.parquet"
        if (root / name).exists():
            return name
        clip = read_landmarks(folder / video)
    except SetupError:
        raise
    except InputError as error:
        raise _VideoError(error) from error
    with blaming(root / name), staged(root / name) as draft, open(draft, "wb") as file:
        long_table(clip).to_parquet(file)
    return name
