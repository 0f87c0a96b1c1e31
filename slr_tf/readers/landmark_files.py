"""The way in for every landmark file."""

from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.parquet as pq

from slr_tf.errors import InputError, blaming
from slr_tf.files import PathLike
from slr_tf.landmarks import ALL_POINTS, Clip, Points
from slr_tf.readers.long_table import read_long_table
from slr_tf.readers.wide_table import is_wide, read_wide_table


def read_clips(
    path: PathLike, points: Points = ALL_POINTS, spoiled: dict[str | None, str] | None = None
) -> Iterator[tuple[str | None, Clip]]:
    """Each clip of a parquet file as float32 [frames, points, 3], with its sequence id if the file has ids.

    Given `spoiled`, a bad sequence is noted there with its cause, and the file's others are still read.
    """
    # Opened here because Arrow would read a path as a URL, and its errors do not say which file is at fault.
    with blaming(path, pa.ArrowException), open(path, "rb") as source:
        file = pq.ParquetFile(source, pre_buffer=False)
        if is_wide(file):
            yield from read_wide_table(file, points, spoiled)
        else:
            # Reading the names of the parts as a dictionary spares one string per row.
            as_dictionary = {"type"} & set(file.schema_arrow.names)
            yield (
                None,
                read_long_table(pq.ParquetFile(source, metadata=file.metadata, read_dictionary=as_dictionary), points),
            )


def read_landmarks(path: PathLike, sequence_id: str | int | None = None) -> Clip:
    """One clip as float32 [frames, 543, 3], NaN where a point is missing.

    `sequence_id` chooses among the clips of a file that holds several.
    """
    if sequence_id is None:
        (_, clip), *others = islice(read_clips(path), 2)
        if others:
            raise InputError(f"{path}: it holds several clips; name a sequence_id, or use read_clips")
        return clip
    for name, clip in read_clips(path):
        if name == str(sequence_id):
            return clip
    raise InputError(f"{path}: it has no sequence {sequence_id}")
