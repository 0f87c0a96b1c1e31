"""Recordings of any length, a frame at a time.

A long landmark file is copied piece by piece into a short one of its own format, which `read_clips` then reads. So it
gets the same checks as any clip, and only one piece is in memory.
"""

import logging
import math
import os
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from itertools import count, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.lib import format as npy
from numpy.typing import NDArray

from slr_tf.core.errors import InputError, blaming, needing_extra
from slr_tf.core.landmarks import Clip
from slr_tf.readers.arrays import check_array, is_one_frame
from slr_tf.readers.checks import DAMAGE
from slr_tf.readers.landmark_files import read_clips
from slr_tf.readers.tables import as_integers
from slr_tf.readers.text import column_name
from slr_tf.readers.video import VIDEO_SUFFIXES, track

logger = logging.getLogger(__name__)

USUAL_FPS = 30
_PIECE = 1000  # frames
_CELLS_PER_READ = 2**20
# Each writes one piece after another to its second path, and yields the piece's frame numbers if the file has any.
Pieces = Iterator[NDArray[np.integer] | None]


def read_recording(path: Path, fps: float | None = None, **options: Any) -> Iterator[tuple[float, Clip]]:
    """Each frame's time in seconds, and its landmarks [543, 3].

    Args:
        path: A video or a landmark file. Videos and .npy, .npz, .parquet and .pose files may be of any length.
        fps: The frame rate of a landmark file. A video and a .pose file know their own.
        **options: For `read_clips`.
    """
    suffix = "" if path.is_dir() else path.suffix.lower()
    with blaming(path):
        if not (path.stat().st_size or path.is_dir()):
            raise InputError("it is empty")
    if suffix in VIDEO_SUFFIXES:
        if fps:
            raise InputError(f"{path}: a video has its own times; leave out --fps")
        with blaming(path), closing(track(path)) as frames:
            yield from frames
        return
    with blaming(path, *DAMAGE):
        rate = fps or (_read_pose_frames(path, 0, 1).body.fps if suffix == ".pose" else 0)
    if not rate:
        logger.warning("%s: its frame rate is taken to be %d. If it is another, give --fps.", path, USUAL_FPS)
    done = 0
    for numbers, clip in _clips(path, _CUTTERS.get(suffix), options):
        numbers = np.arange(done, done + len(clip)) if numbers is None else numbers
        yield from zip((numbers / (rate or USUAL_FPS)).tolist(), clip, strict=True)
        done += len(clip)


def _clips(
    path: Path, cut: Callable[[Path, Path], Pieces] | None, options: dict[str, Any]
) -> Iterator[tuple[NDArray[np.integer] | None, Clip]]:
    with tempfile.TemporaryDirectory() as folder, blaming(path, pa.ArrowException, *DAMAGE):
        piece = Path(folder, path.name) if cut else path
        for numbers in cut(path, piece) if cut else [None]:
            try:
                (_, clip), *others = islice(read_clips(piece, **options), 2)
            except InputError as error:
                raise type(error)(str(error).removeprefix(f"{piece}: ")) from error
            if others:
                raise InputError("it holds several clips, and not one recording")
            yield numbers, clip


def _npy_pieces(path: Path, piece: Path) -> Pieces:
    with open(path, "rb") as file:
        for arrays in _array_pieces({"": file}):
            with open(piece, "wb") as out:
                np.save(out, arrays[""])
            yield None


def _npz_pieces(path: Path, piece: Path) -> Pieces:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        for arrays in _array_pieces({name.removesuffix(".npy"): archive.open(name) for name in names}):
            with open(piece, "wb") as out:
                np.savez(out, **arrays)
            yield None


def _array_pieces(files: Mapping[str, IO[bytes]]) -> Iterator[dict[str, Any]]:
    """The arrays with a row per frame, some rows at a time. Smaller ones, such as a label, are left out."""
    headers = {
        name: (npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0)(file)
        for name, file in files.items()
    }
    headers = {name: header for name, header in headers.items() if not is_one_frame(header[0] or (1,))}
    if not (frames := max((shape[0] for shape, *_ in headers.values()), default=0)):
        raise InputError("it holds no array of frames")
    for shape, is_transposed, dtype in headers.values():
        check_array((1, *shape[1:]), dtype)
        if is_transposed and frames > _PIECE:
            raise InputError("it is stored in Fortran's order; save np.ascontiguousarray(frames)")
    for start in range(0, frames, _PIECE):
        arrays = {}
        for name, (shape, is_transposed, dtype) in headers.items():
            part = (min(max(shape[0] - start, 0), _PIECE), *shape[1:])
            size = math.prod(part) * dtype.itemsize
            if len(content := files[name].read(size)) < size:
                raise InputError("it is truncated")
            arrays[name] = np.frombuffer(content, dtype).reshape(part, order="F" if is_transposed else "C")
        yield arrays


def _parquet_pieces(path: Path, piece: Path) -> Pieces:
    # Opened here, because Arrow would read a path as a URL.
    with pa.OSFile(os.fsencode(path)) as source:
        file, last = pq.ParquetFile(source, buffer_size=2**16, pre_buffer=False), -1
        column = next((name for name in file.schema_arrow.names if column_name(name) == "frame"), None)
        for table, numbers in _whole_frames(file, column):
            if numbers is not None:
                if numbers[0] <= last:
                    raise InputError("its frames must count up from 0 or more; sort the rows of one recording by frame")
                last = numbers[-1]
            with open(piece, "wb") as out:
                pq.write_table(table, out, compression=None, use_dictionary=False, write_statistics=False)
            yield numbers


def _whole_frames(file: pq.ParquetFile, column: str | None) -> Iterator[tuple[pa.Table, NDArray[np.integer] | None]]:
    """The rows in tables that split no frame, with the distinct numbers in their `column` of frames."""
    if not file.metadata.num_rows:
        raise InputError("it has no frames")
    rows, left = file.schema_arrow.empty_table(), file.metadata.num_rows
    size = _PIECE if column is None else _CELLS_PER_READ // len(rows.columns)
    for batch in file.iter_batches(size, use_threads=False):
        rows, left = pa.concat_tables([rows, pa.Table.from_batches([batch])]), left - len(batch)
        if column is None:
            yield rows, None
            rows = rows[:0]
            continue
        if rows[column].null_count:
            raise InputError("its column frame has empty cells")
        frames = as_integers(rows[column])
        numbers = np.unique(frames)
        # The last frame may go on in the next batch.
        while len(numbers) > (_PIECE if left else 0):
            is_taken = frames <= numbers[:_PIECE][-1]
            yield rows.filter(is_taken), numbers[:_PIECE]
            rows, frames, numbers = rows.filter(~is_taken), frames[~is_taken], numbers[_PIECE:]


def _pose_pieces(path: Path, piece: Path) -> Pieces:
    for start in count(0, _PIECE):
        # One frame more tells whether the file goes on.
        pose = _read_pose_frames(path, start, start + _PIECE + 1)
        goes_on, pose.body = len(pose.body.data) > _PIECE, pose.body[:_PIECE]
        with open(piece, "wb") as out:
            pose.write(out)
        yield None
        if not goes_on:
            return


def _read_pose_frames(path: Path, start: int, end: int) -> Any:
    with needing_extra("pose"):
        from pose_format import Pose
    with blaming("it is truncated, damaged or not a .pose file", *DAMAGE), open(path, "rb") as file:
        return Pose.read(file, start_frame=start, end_frame=end)


_CUTTERS = {".npy": _npy_pieces, ".npz": _npz_pieces, ".pose": _pose_pieces}
_CUTTERS |= dict.fromkeys((".parquet", ".pq"), _parquet_pieces)
