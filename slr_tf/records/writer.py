"""A data set on disk to TFRecord shards."""

import hashlib
import logging
import math
import secrets
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event

import numpy as np
import pandas as pd
import tensorflow as tf
from tqdm import tqdm

from slr_tf.core.errors import InputError, blaming, listed
from slr_tf.core.files import PathLike, exclusive, remove_leftovers, staged, write_text
from slr_tf.core.landmarks import ALL_POINTS, MODEL_POINTS, Points
from slr_tf.core.options import NO_OPTIONS, DataOptions
from slr_tf.core.workers import count_workers
from slr_tf.datasets.index import Index, read_index
from slr_tf.datasets.loading import check_faults, fingerprint, read_rows, rows_by_file
from slr_tf.datasets.plan import Plan, plan_records, trained_classes
from slr_tf.datasets.split_names import SPLITS
from slr_tf.datasets.validation import GIVEN
from slr_tf.records.example import serialize
from slr_tf.records.holds import remove_unread_shards
from slr_tf.records.manifest import CLIP_TABLE_NAME, MANIFEST_NAME, Manifest
from slr_tf.records.records import Records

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
    options: DataOptions = NO_OPTIONS,
    skip_bad: bool = False,
    workers: int | None = None,
) -> Records:
    """Build records from a data set, and open them.

    Earlier records in `out` are replaced once the new ones are whole, and no clip that they train on moves to val.

    Args:
        data: An index, a folder that holds one, or a folder with a folder of clips for each sign.
        out: The folder for the records.
        points: "model" stores the 115 points that the built-in models read, and "all" stores all 543.
        layout: The order of the parts within arrays, as for `read_clips`.
        options: What else the files do not tell, such as the size of the image or the names of columns.
        skip_bad: Leave out unreadable clips. Otherwise one error names them all.
        workers: How many files are read at once. The default is one for each core.
    """
    if points not in POINT_SETS:
        raise InputError(f"points must be one of {', '.join(POINT_SETS)}, not {points!r}")
    workers = count_workers(workers)
    options = options if layout is None else replace(options, layout=layout)
    index, root = read_index(data, options), Path(out)
    with exclusive(root):
        earlier = _earlier_clips(root)
        remove_leftovers(root)
        folder = root / f"shards-{secrets.token_hex(4)}"
        with staged(folder) as draft:
            with blaming(data):
                plan = plan_records(index, earlier)
            faults: list[str] = []
            while True:
                draft.mkdir()
                writer = _ShardWriter(plan.index, POINT_SETS[points], draft)
                with blaming(out, tf.errors.OpError):
                    table = writer.write(plan.index.table, workers)
                faults = sorted(faults + writer.faults)
                check_faults(faults, len(table), skip_bad)
                if trained_classes(index.task, table) == trained_classes(index.task, plan.index.table):
                    break
                # A sign has lost all its training clips, and the shards hold the numbers of the signs.
                shutil.rmtree(draft)
                index = replace(index, table=index.table.drop(plan.index.table.index.difference(table.index)))
                with blaming(f"{data}, without the clips that cannot be read"):
                    plan = plan_records(index, earlier)
            table.to_parquet(draft / CLIP_TABLE_NAME)
            manifest = _manifest(plan, table, POINT_SETS[points], draft, faults)
        write_text(root / MANIFEST_NAME, manifest.model_dump_json(indent=1))
        remove_unread_shards(root, keep=folder)
        _report(plan, table, faults)
        return Records(root)


def _earlier_clips(root: Path) -> pd.DataFrame | None:
    """The clips of the records that are about to be replaced, if their validation clips were drawn here."""
    if not (root / MANIFEST_NAME).exists() or (manifest := Manifest.read(str(root))).split_origin == GIVEN:
        return None
    with suppress(OSError, ValueError):  # damaged records are mended by building them again
        return pd.read_parquet(root / manifest.folder / CLIP_TABLE_NAME)
    return None


def _manifest(plan: Plan, table: pd.DataFrame, points: Points, folder: Path, faults: list[str]) -> Manifest:
    by_split = {name: table[table.split == name] for name in SPLITS if (table.split == name).any()}
    identity = table[["fingerprint", "label", "signer", "split", "supplemental"]].to_csv()
    return Manifest(
        task=plan.index.task.name,
        labels=plan.index.task.labels,
        points=points,
        digest=hashlib.sha256(identity.encode()).hexdigest()[:16],
        folder=folder.name,
        shards={name: (folder / name).stat().st_size for name in sorted(set(table.shard))},
        counts={name: len(rows) for name, rows in by_split.items()},
        signers={name: sorted(set(rows.signer) - {""}) for name, rows in by_split.items()},
        split_origin=plan.split_origin,
        left_out=faults + plan.left_out,
    )


@dataclass
class _ShardWriter:
    """Each job reads some files and writes one shard per split. Threads suffice, as Arrow and NumPy free the GIL."""

    index: Index
    points: Points
    folder: Path
    faults: list[str] = field(default_factory=list)
    stopped: Event = field(default_factory=Event)

    def write(self, table: pd.DataFrame, workers: int) -> pd.DataFrame:
        """Returns the rows that were written, with their frames, fingerprint, shard and place in it."""
        files = rows_by_file(table)
        if len(files) < len(table):
            workers = max(1, min(workers, _POINTS_READ_AT_ONCE // len(self.points)))
        # Shuffled, because an index sorted by sign would otherwise defeat a shuffle buffer of bounded size.
        paths = np.random.default_rng(0).permutation(np.array(list(files), object))
        count = min(len(paths), max(2, math.ceil(len(table) / _CLIPS_PER_JOB)))
        jobs = [{path: files[path] for path in share} for share in np.array_split(paths, count)]
        with tqdm(total=len(table), unit="clip", disable=None) as progress, ThreadPoolExecutor(workers) as pool:
            try:
                done = list(pool.map(self._write_job, range(count), jobs, [progress.update] * count))
            finally:
                self.stopped.set()
        columns = ["number", "frames", "fingerprint", "shard"]
        written = pd.DataFrame([row for job in done for row in job], columns=columns)
        written["place"] = written.groupby("shard").cumcount()
        return table.join(written.set_index("number"), how="inner").sort_index()

    def _write_job(self, job: int, files: dict[str, list], advance: Callable[[], object]) -> list[tuple]:
        written = []
        with ExitStack() as stack:
            shards: dict[str, tf.io.TFRecordWriter] = {}
            for row, clip in self._read(files):
                name = f"{'supplemental-' * row.supplemental}{row.split}-{job:05d}.tfrecord"
                if name not in shards:
                    shards[name] = stack.enter_context(tf.io.TFRecordWriter(str(self.folder / name)))
                shards[name].write(serialize(row.Index, clip, self.index.task.encode(row.label) or []))
                written.append((row.Index, len(clip), fingerprint(clip, self.points), name))
                advance()
        return written

    def _read(self, files: dict[str, list]) -> Iterator[tuple]:
        for rows in files.values():
            for pair in read_rows(self.index, rows, self.points, self.faults):
                if self.stopped.is_set():
                    return
                yield pair


def _report(plan: Plan, table: pd.DataFrame, faults: list[str]) -> None:
    task = plan.index.task
    is_in_two_splits = table.groupby("fingerprint").split.transform("nunique") > 1
    is_unmapped = table.label.map(task.encode).isna() & task.per_frame
    concerns = {
        "stand in more than one split, which flatters scores": is_in_two_splits,
        f"have a {task.unit} outside the map; they are scored but not trained on": is_unmapped,
        f"have a {task.column} too long for their frames": table.label.map(task.frames_needed) > table.frames,
    }
    if plan.untrained:
        fate = ", but they keep their numbers in the map" if plan.index.has_map else ""
        names = ", ".join(map(repr, plan.untrained[:5]))
        message = "%d %ss have no training clip, such as %s. The model will never answer them%s."
        logger.warning(message, len(plan.untrained), task.unit, names, fate)
    if left_out := faults + plan.left_out:
        logger.warning("Left out, and noted in the manifest:%s", listed(left_out))
    for concern, affected in concerns.items():
        if affected.any():
            first = table[affected].iloc[0]
            logger.warning("%d clips %s. The first: %s %s", affected.sum(), concern, first.path, first.sequence_id)
