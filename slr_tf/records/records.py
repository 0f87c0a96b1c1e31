"""A folder of records, opened for reading."""

import copy
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
import tensorflow as tf

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.files import PathLike
from slr_tf.core.landmarks import Clip, Points, expand, positions
from slr_tf.datasets.splits import Division, describe_signers
from slr_tf.datasets.validation import GIVEN
from slr_tf.records.example import parse_clips, parse_integer
from slr_tf.records.holds import Hold
from slr_tf.records.manifest import CLIP_TABLE_NAME, Manifest
from slr_tf.tasks import make_task


class Records:
    """Records at any path that `tf.io.gfile` reads.

    `table` has a row per clip, indexed by the clip's number: its place in the data set's index.
    While this object lives, building the records again leaves the shards that it reads in place.

    Args:
        path: The folder that `write_records` or `slr-tf build_records` wrote.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = os.fspath(path)
        self.manifest = Manifest.read(self.path)
        with blaming(self.path):
            self.task = make_task(self.manifest.task, self.manifest.labels)
        self.division = Division()
        table = self._locate(CLIP_TABLE_NAME)
        self._hold = Hold(table)
        with blaming(table, ValueError, tf.errors.OpError), tf.io.gfile.GFile(table, "rb") as file:
            self._stored = pd.read_parquet(io.BytesIO(file.read()))
        self.table = self._stored.assign(split=self.division.apply(self._stored))

    @property
    def labels(self) -> tuple[str, ...]:
        return self.task.labels

    def divided(self, division: Division) -> "Records":
        """The same records with train and val rearranged, into a fold or into one split."""
        view = copy.copy(self)
        view.division = division
        view.table = self._stored.assign(split=division.apply(self._stored))
        return view

    @property
    def trained(self) -> pd.DataFrame:
        return self.table[self.table.split == "train"]

    def has(self, split: str) -> bool:
        return bool((self.table.split == split).any())

    def select(self, split: str) -> pd.DataFrame:
        """The rows of a split, in the order in which they are stored and read."""
        if not self.has(split):
            raise InputError(f"{self.path}: there is no {split} split, only {', '.join(sorted(set(self.table.split)))}")
        return self.table[self.table.split == split].sort_values(["shard", "place"])

    def describe(self, split: str, trained: pd.DataFrame | None) -> str:
        """What kind of split a score comes from, for a model that trained on the rows `trained`, if those are known."""
        measured = self.select(split)
        folded = self.division.fold is not None and split != "test"
        origin = GIVEN if split == "test" else self.manifest.split_origin
        facts = [self.division.describe(self._stored) if folded else origin]
        if trained is None or trained.empty:
            unknown = "the model does not say what it trained on" if trained is None else "trained on other clips"
            return f"{facts[0]}; {unknown}"
        facts.append(describe_signers(measured.signer, trained.signer))
        if repeated := measured.fingerprint.isin(trained.fingerprint).sum():
            facts.append(f"{repeated} of the {len(measured)} clips were trained on")
        return "; ".join(facts)

    def examples(self, rows: pd.DataFrame, seed: tf.Tensor | None = None) -> tf.data.Dataset:
        """The serialised examples of some rows. With a `seed`, several shards are read at once in a random order."""
        names = sorted(set(rows.shard))
        for name in names:
            with blaming(self._locate(name), tf.errors.OpError):
                if tf.io.gfile.stat(self._locate(name)).length != self.manifest.shards[name]:
                    raise InputError("this shard is damaged; build the records again")
        paths = tf.constant([self._locate(name) for name in names])
        if seed is None:
            examples = tf.data.TFRecordDataset(paths)
        else:
            files = tf.data.Dataset.from_tensor_slices(shuffled(paths, seed))
            examples = files.interleave(tf.data.TFRecordDataset, cycle_length=16)
        if len(rows) == self.table.shard.isin(names).sum():
            return examples
        wanted = tf.constant(np.isin(np.arange(self.table.index.max() + 1), rows.index))
        return examples.filter(lambda example: wanted[parse_integer(example[None], "number")[0]])

    def read(self, rows: pd.DataFrame) -> Iterator[Clip]:
        """The clips [frames, 543, 3] of some rows of `select`, NaN in the points that were not stored."""
        return (expand(clip, self.manifest.points) for clip in self.read_points(rows))

    def read_points(self, rows: pd.DataFrame, points: Points | None = None) -> Iterator[Clip]:
        """The clips [frames, points, 3] of some rows of `select`, which spares expanding them to all 543 points.

        Args:
            rows: Rows of `table`, in the order of `select`.
            points: Some of the stored points. The default is all of them, `manifest.points`.
        """
        stored = self.manifest.points
        columns = slice(None) if points is None or points == stored else positions(points, stored)
        with self.reading():
            for batch in self.examples(rows).batch(16):
                yield from (clip[:, columns] for clip in parse_clips(batch, len(stored)).to_arrays())

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Around anything that iterates over the shards, whose checksums are verified as they are read."""
        try:
            yield
        except tf.errors.DataLossError as error:
            raise InputError(f"{self.path}: a shard is damaged; build the records again") from error
        except tf.errors.NotFoundError as error:
            raise InputError(f"{self.path}: a shard was removed while it was being read; start again") from error

    def _locate(self, name: str) -> str:
        return tf.io.gfile.join(self.path, self.manifest.folder, name)


def shuffled(values: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    return tf.gather(values, tf.argsort(tf.random.stateless_uniform(tf.shape(values)[:1], seed)))
