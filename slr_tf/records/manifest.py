"""The description of a folder of records. tfrecords/README.md specifies the format."""

import tensorflow as tf
from pydantic import BaseModel

from slr_tf.core.errors import InputError, blaming, load_versioned

FORMAT_VERSION = 1
MANIFEST_NAME = "manifest.json"
CLIP_TABLE_NAME = "clips.parquet"


class Manifest(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    task: str
    labels: tuple[str, ...]
    points: tuple[int, ...]
    digest: str  # of the clips, their labels and their splits
    folder: str  # holds the shards and the table of clips
    shards: dict[str, int]  # the size of each in bytes
    counts: dict[str, int]
    signers: dict[str, list[str]]
    split_origin: str
    left_out: list[str]  # why, for each clip that could not be read

    @classmethod
    def read(cls, records: str) -> "Manifest":
        path = tf.io.gfile.join(records, MANIFEST_NAME)
        with blaming(path, ValueError, AttributeError, tf.errors.OpError):
            if not tf.io.gfile.exists(path):
                raise InputError("no such file; make records with `slr-tf build_records DATA --out RECORDS`")
            with tf.io.gfile.GFile(path, "rb") as file:
                return cls.model_validate(load_versioned(file.read(), FORMAT_VERSION))
