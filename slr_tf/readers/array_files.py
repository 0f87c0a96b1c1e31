""".npy and .npz files, stacks of samples, and folders with one .npy file per frame."""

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
from slr_tf.readers.table_checks import SequenceFaults, blaming_sequence
from slr_tf.readers.wholebody import is_wholebody

_PART_NAMES = ", ".join(PARTS)
_SCORE_NAMES = ("scores", "keypoint_scores", "confidence", "confidences")
# How the names of a stack of samples and of its labels start.
_STACK_NAMES = {"X": "y", "x": "y", "data": "labels", "features": "labels", "sequences": "labels"}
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
        scores = next((name for name in _SCORE_NAMES if name in shapes), None)
        if scores and is_wholebody(shape := shapes.get("keypoints", ())) and shape == (*shapes[scores], 2):
            points = _load(archive.open(entries["keypoints"]))
            confidences = npy.read_array(archive.open(entries[scores]), allow_pickle=False)
            return from_array(np.concatenate([points, confidences[..., None]], -1))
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


def labels_of_stack(path: Path) -> Path | None:
    """y.npy, if this is an X.npy with a sample for each of its labels."""
    start, mark, rest = path.name.partition("_" if "_" in path.name else ".")
    if start not in _STACK_NAMES or path.suffix != ".npy":
        return None
    names = (_STACK_NAMES[start], _STACK_NAMES[start].upper())
    if not (labels := next(filter(Path.exists, (path.with_name(name + mark + rest) for name in names)), None)):
        return None
    with _parsing(), open(path, "rb") as own, open(labels, "rb") as other:
        shape, labelled = _header(own)[0], _header(other)[0]
    # X and Y are letters too, whose clips would have frames of one shape.
    if len(shape) < 2 or shape[1:] == labelled[1:] or len(labelled) not in (1, 2):
        return None
    if shape[0] != labelled[0]:
        raise InputError(f"it has {shape[0]:,} samples, and {labels.name} has {labelled[0]:,} labels")
    return labels


def load_labels(path: Path) -> list[str]:
    """Names, class numbers, or one-hot rows."""
    with _parsing(), open(path, "rb") as file:
        if _header(file)[1].hasobject:
            raise InputError("it holds Python objects, which are never unpickled; save it as y.astype(str)")
        labels = np.load(path, mmap_mode="r")
        if labels.ndim == 2:
            labels = labels.argmax(1) if labels.shape[1] > 1 else labels[:, 0]
        return labels.astype(str).tolist()


def read_stack(path: Path, layout: str | None, faults: SequenceFaults | None) -> Iterator[tuple[str, Clip]]:
    """Each sample's number, from 1, and its clip without the empty frames that pad its end."""
    with _parsing(), open(path, "rb") as file:
        shape, dtype = _header(file)
        check_array(shape[1:], dtype)
        stack = np.load(path, mmap_mode="r")
    for number, sample in enumerate(stack, 1):
        with blaming_sequence(str(number), faults):
            clip = from_array(np.array(sample), layout)
            shown = np.flatnonzero((np.abs(clip) > 0).any((1, 2)))
            yield str(number), clip[: max(shown, default=0) + 1]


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
