"""A data set on disk to TFRecord shards."""

import hashlib
import logging
import os
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

import numpy as np
import pandas as pd
import tensorflow as tf
from tqdm import tqdm

from slr_tf.errors import InputError, SetupError, blaming, listed
from slr_tf.files import PathLike, remove_leftovers, staged, write_text
from slr_tf.landmarks import ALL_POINTS, MODEL_POINTS, Clip, Points
from slr_tf.readers import read_clips
from slr_tf.readers.arrays import parse_layout
from slr_tf.readers.index import SPLITS, Index, read_index
from slr_tf.records.example import serialize
from slr_tf.records.manifest import CLIP_TABLE_NAME, MANIFEST_NAME, Manifest
from slr_tf.records.records import Records
from slr_tf.records.splits import assign_splits
from slr_tf.tasks import Signs

logger = logging.getLogger(__name__)

POINT_SETS = {"model": MODEL_POINTS, "all": ALL_POINTS}
_CLIPS_PER_JOB = 512
# A file of many clips is read a row group at a time, which for the competition's files is 2 MB per point.
_POINTS_READ_AT_ONCE = 2 * len(MODEL_POINTS)


def write_records(
    data: PathLike,
    out: PathLike,
    *,
    points: str = "model",
    layout: str | None = None,
    skip_bad: bool = False,
    workers: int | None = None,
) -> Records:
    """Build records in `out` from a data set: an index, or a folder for each sign. `layout` is as for `read_clips`.

    Earlier records there are replaced once the new ones are whole. Unreadable clips are all named in one error,
    unless `skip_bad` leaves them out.
    """
    if points not in POINT_SETS:
        raise InputError(f"points must be one of {', '.join(POINT_SETS)}, not {points!r}")
    if workers is not None and workers < 1:
        raise InputError("the number of workers must be at least 1")
    if layout is not None:
        parse_layout(layout)
    index, root = read_index(data), Path(out)
    earlier = Manifest.read(str(root)) if (root / MANIFEST_NAME).exists() else None
    split, split_origin = assign_splits(index.clips, keep_labels=isinstance(index.task, Signs))
    clips = index.clips.assign(split=split).rename_axis("number")

    remove_leftovers(root)
    folder = root / f"shards-{secrets.token_hex(4)}"
    with staged(folder) as draft:
        draft.mkdir()
        writer = _ShardWriter(index, POINT_SETS[points], layout, draft)
        with blaming(out, tf.errors.OpError):
            clips = writer.write(clips, workers or os.cpu_count() or 1)
        faults = sorted(writer.faults)
        if clips.empty or (faults and not skip_bad):
            raise InputError(f"these cannot be read (--skip-bad leaves them out):{listed(faults)}")
        clips.to_parquet(draft / CLIP_TABLE_NAME)
        by_split = {name: clips[clips.split == name] for name in SPLITS if (clips.split == name).any()}
        identity = clips[["fingerprint", "label", "signer", "split", "supplemental"]].to_csv()
        manifest = Manifest(
            task=index.task.name,
            labels=index.task.labels,
            points=POINT_SETS[points],
            digest=hashlib.sha256(identity.encode()).hexdigest()[:16],
            folder=folder.name,
            shards={name: (draft / name).stat().st_size for name in sorted(set(clips.shard))},
            counts={name: len(rows) for name, rows in by_split.items()},
            signers={name: sorted(set(rows.signer) - {""}) for name, rows in by_split.items()},
            split_origin=split_origin,
            left_out=faults,
        )
    write_text(root / MANIFEST_NAME, manifest.model_dump_json(indent=1))
    if earlier:
        _remove_shards(root, earlier)
    _report(index, clips, faults)
    return Records(root)


@dataclass
class _ShardWriter:
    """Each job reads some files and writes one shard per split. Threads do: Arrow and NumPy release the lock."""

    index: Index
    points: Points
    layout: str | None
    folder: Path
    faults: list[str] = field(default_factory=list)
    stopped: Event = field(default_factory=Event)

    def write(self, clips: pd.DataFrame, workers: int) -> pd.DataFrame:
        """Returns the rows that were written, with their frames, fingerprint, shard and place in it."""
        files = defaultdict(list)
        for row in clips.itertuples():
            files[row.path].append(row)
        if len(files) < len(clips):
            workers = max(1, min(workers, _POINTS_READ_AT_ONCE // len(self.points)))
        # Shuffled, because an index sorted by sign would otherwise defeat a shuffle buffer of bounded size.
        paths = np.random.default_rng(0).permutation(np.array(list(files), object))
        count = min(len(paths), max(2, -(-len(clips) // _CLIPS_PER_JOB)))
        jobs = [{path: files[path] for path in share} for share in np.array_split(paths, count)]
        with tqdm(total=len(clips), unit="clip", disable=None) as progress, ThreadPoolExecutor(workers) as pool:
            try:
                done = list(pool.map(self._write_job, range(count), jobs, [progress.update] * count))
            finally:
                self.stopped.set()
        written = pd.DataFrame(
            [row for job in done for row in job], columns=["number", "frames", "fingerprint", "shard"]
        )
        written["place"] = written.groupby("shard").cumcount()
        return clips.join(written.set_index("number"), how="inner").sort_index()

    def _write_job(self, job: int, files: dict[str, list], advance: Callable[[], object]) -> list[tuple]:
        written = []
        with ExitStack() as stack:
            shards: dict[str, tf.io.TFRecordWriter] = {}
            for row, clip in self._read(files):
                name = f"{'supplemental-' * row.supplemental}{row.split}-{job:05d}.tfrecord"
                if name not in shards:
                    shards[name] = stack.enter_context(tf.io.TFRecordWriter(str(self.folder / name)))
                shards[name].write(serialize(row.Index, clip, self.index.task.encode(row.label) or []))
                written.append((row.Index, len(clip), _fingerprint(clip, self.points), name))
                advance()
        return written

    def _read(self, files: dict[str, list]) -> Iterator[tuple]:
        for path, rows in files.items():
            source = self.index.folder / path
            waiting = {row.sequence_id: row for row in rows}
            spoiled: dict[str | None, str] = {}
            try:
                for sequence_id, clip in read_clips(source, self.points, spoiled, self.layout):
                    if self.stopped.is_set():
                        return
                    if sequence_id is None and len(rows) > 1:
                        raise InputError(f"{source}: it holds one clip, and the index lists it {len(rows)} times")
                    if row := waiting.pop(rows[0].sequence_id if sequence_id is None else sequence_id, None):
                        yield row, clip
                causes = (
                    spoiled.get(name) or spoiled.get(None) or f"it has no sequence_id {name!r}" for name in waiting
                )
                self.faults += [f"{source}: {cause}" for cause in causes]
            except SetupError:
                raise
            except InputError as error:
                self.faults.append(str(error) + f" ({len(waiting)} clips)" * (len(waiting) > 1))


def _fingerprint(clip: Clip, points: Points) -> int:
    """Recognises a clip in other splits, records and runs, whichever points they store."""
    shared = clip if points == MODEL_POINTS else clip.take(MODEL_POINTS, axis=1)
    return int.from_bytes(hashlib.sha256(shared.data).digest()[:8], "little", signed=True)


def _remove_shards(root: Path, manifest: Manifest) -> None:
    """Remove the files that a manifest lists, and nothing that a user has put beside them."""
    folder = root / Path(manifest.folder).name
    for name in (*manifest.shards, CLIP_TABLE_NAME):
        (folder / Path(name).name).unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()


def _report(index: Index, clips: pd.DataFrame, faults: list[str]) -> None:
    task = index.task
    concerns = {
        "stand in more than one split, which flatters scores": clips.groupby("fingerprint").split.transform("nunique")
        > 1,
        "have a character outside the map; they are scored but not trained on": clips.label.map(task.encode).isna(),
        "have a phrase too long for their frames": (clips.label.map(task.frames_needed) > clips.frames),
    }
    if faults:
        logger.warning("Left out, and noted in the manifest:%s", listed(faults))
    for concern, affected in concerns.items():
        if affected.any():
            first = clips[affected].iloc[0]
            logger.warning("%d clips %s. The first: %s %s", affected.sum(), concern, first.path, first.sequence_id)
