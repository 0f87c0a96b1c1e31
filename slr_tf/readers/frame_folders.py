"""Folders with a numbered file for each frame."""

import re
from collections.abc import Collection
from pathlib import Path

from slr_tf.core.errors import InputError
from slr_tf.readers.checks import check_frame_count

_NUMBERED = re.compile(r"(.*?)(\d+)(\D*)")


def files_ending(folder: Path, suffixes: Collection[str]) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix.lower() in suffixes and path.name[0] != ".")


def are_numbered(files: list[Path]) -> bool:
    """Whether their names differ in one number and nothing else."""
    matches = [match for path in files if (match := _NUMBERED.fullmatch(path.stem))]
    return len({int(match[2]) for match in matches}) == len(files) and len({m.group(1, 3) for m in matches}) == 1


def in_frame_order(files: list[Path]) -> list[Path]:
    """By the last number in their names, so 10 comes after 9."""
    check_frame_count(len(files))
    if not are_numbered(files):
        example = f"0{files[0].suffix} and 1{files[0].suffix}"
        raise InputError(f"the names of its frames must differ in one number and nothing else, as {example} do")
    return sorted(files, key=lambda path: int(re.findall(r"\d+", path.stem)[-1]))
