"""A data set with no index, whose folders say what each clip is."""

from collections.abc import Collection, Iterator
from pathlib import Path

import pandas as pd

from slr_tf.errors import InputError, blaming
from slr_tf.readers.array_files import frame_files
from slr_tf.readers.landmark_files import SUFFIXES

_MAX_DEPTH = 4


def list_folders(root: Path, split_names: Collection[str]) -> pd.DataFrame:
    """A table with `path` and `sign`, and `participant_id` and `split` if folders give them: [split/][signer/]sign/."""
    with blaming(root):
        clips = [clip.relative_to(root) for folder in _visible(root) if folder.is_dir() for clip in _clips(folder, 1)]
        nested = [clip for clip in clips if len(clip.parts) > 1]
        if not nested:
            raise InputError("it holds neither an index, such as train.csv, nor a folder of clips for each sign")
        if odd := [clip for clip in clips if len(clip.parts) != len(nested[0].parts)]:
            raise InputError(f"{nested[0]} and {odd[0]} lie at different depths, so their signs cannot be told")
        has_splits = len(nested[0].parts) > 2 and all(clip.parts[0].lower() in split_names for clip in clips)
        levels = len(nested[0].parts) - 1 - has_splits
        if levels > 2:
            raise InputError(f"{nested[0]} lies deeper than signer/sign/clip; name the folder that holds the signers")
        columns = ["split"] * has_splits + ["participant_id", "sign"][-levels:]
        table = pd.DataFrame([clip.parts[:-1] for clip in clips], columns=columns)
        if table.sign.nunique() < 2:
            raise InputError(f"it has no index, and all its clips are in one folder, {table.sign[0]}")
    return table.assign(path=[clip.as_posix() for clip in clips])


def _clips(folder: Path, depth: int) -> Iterator[Path]:
    if (folder / "manifest.json").exists():  # records that were built inside their own data
        return
    if frame_files(folder):
        yield folder
        return
    for entry in _visible(folder):
        if not entry.is_dir():
            yield from [entry] * (entry.suffix.lower() in SUFFIXES)
        elif depth < _MAX_DEPTH:
            yield from _clips(entry, depth + 1)


def _visible(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX")))
