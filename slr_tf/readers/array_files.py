""".npy and .npz files, and folders with one .npy file per frame."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from slr_tf.core.errors import InputError, blaming, describe
from slr_tf.core.landmarks import PARTS, Clip
from slr_tf.readers.arrays import check_array, from_array, from_parts, is_one_frame
from slr_tf.readers.checks import DAMAGE, warn_unread
from slr_tf.readers.frame_folders import files_ending, in_frame_order
from slr_tf.readers.layouts import could_hold_landmarks

_PART_NAMES = ", ".join(PARTS)
_PARTS_BY_NAME = {
    **dict.fromkeys(("face", "facemesh"), "face"),
    **dict.fromkeys(("lefthand", "handleft", "lhand", "lh"), "left_hand"),
    **dict.fromkeys(("pose", "body"), "pose"),
    **dict.fromkeys(("righthand", "handright", "rhand", "rh"), "right_hand"),
}


def read_npy(path: Path, layout: str | None) -> Clip:
    with _parsing(), open(path, "rb") as file:
        return from_array(_load(file), layout)


def read_npz(path: Path, layout: str | None) -> Clip:
    """It holds an array named after each part, or else one array of landmarks beside any small ones."""
    with _parsing(), zipfile.ZipFile(path) as archive:
        entries = {name.removesuffix(".npy"): name for name in archive.namelist() if name.endswith(".npy")}
        shapes = {name: _header(archive.open(entry))[0] for name, entry in entries.items()}
        if not (named := _named_parts(shapes)):
            candidates = [name for name, shape in shapes.items() if len(shape) > 1] or list(shapes)
            if len(candidates) != 1:
                raise InputError(f"it holds the arrays [{', '.join(entries)}]; keep one, or name them {_PART_NAMES}")
            return from_array(_load(archive.open(entries[candidates[0]])), layout)
        parts = {}
        for part, name in named.items():
            with blaming(f"its array {name}"):
                parts[part] = from_array(_load(archive.open(entries[name])), part)[:, PARTS[part]]
        return from_parts(parts, max(map(len, parts.values())))


def _named_parts(shapes: dict[str, tuple[int, ...]]) -> dict[str, str]:
    """The name of each part's array, if any is named so. No other array of landmarks may be left over."""
    named: dict[str, str] = {}
    for name in shapes:
        part = _PARTS_BY_NAME.get(re.sub(r"[\W_]|landmarks?|keypoints?", "", name.lower()))
        if part and named.setdefault(part, name) != name:
            raise InputError(f"its arrays {named[part]} and {name} are both the {part}; keep one")
    if not named:
        return named
    fewest_axes = min(2, *(len(shapes[name]) for name in named.values()))
    for name, shape in shapes.items():
        if name in named.values() or len(shape) < max(fewest_axes, 1) or "world" in name.lower():
            continue
        if len(shape) > 2 or "hand" in name.lower() or any(map(could_hold_landmarks, (shape, shape[1:]))):
            raise InputError(f"its array {name} looks like landmarks, and is not named one of {_PART_NAMES}")
        warn_unread(f"the array {name}")
    return named


def frame_files(folder: Path) -> list[Path]:
    """The .npy files of a folder if they are single frames, else nothing."""
    files = files_ending(folder, (".npy",))
    for path in files:
        # A damaged first file is for the reader to name. It says nothing of what the folder is.
        with suppress(InputError, OSError), _parsing(), open(path, "rb") as file:
            return files if is_one_frame(_header(file)[0]) else []
    return []


def read_frame_folder(folder: Path, layout: str | None) -> Clip:
    if not (files := frame_files(folder)):
        raise InputError("it is a folder, and not one with a .npy file or a picture for each frame; name its clips")
    frames: list[NDArray] = []
    for path in in_frame_order(files):
        with blaming(path.name), _parsing(), open(path, "rb") as file:
            frames.append(_load(file))
            if frames[-1].shape != frames[0].shape or not is_one_frame(frames[-1].shape):
                raise InputError(f"its shape {list(frames[-1].shape)} is not that of the other frames")
    return from_array(np.stack(frames), layout)


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"it is truncated, damaged or not NumPy's ({describe(error)})") from error


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read(file)
    return shape, dtype


def _load(file: IO[bytes]) -> NDArray:
    check_array(*_header(file))
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)
