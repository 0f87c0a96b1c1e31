"""Writing files so that a kill or a full disk leaves the earlier ones whole."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from slr_tf.errors import InputError

PathLike = str | os.PathLike[str]
_STAGING_PREFIX = ".slr_tf-partial-"


@contextmanager
def staged(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, and move what was written there to `path` if the block succeeds."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=_STAGING_PREFIX, dir=target.parent) as folder:
        draft = Path(folder, target.name)
        yield draft
        draft.replace(target)


def remove_leftovers(folder: Path) -> None:
    """Remove what `staged` was writing in a folder when its process was killed."""
    for leftover in folder.glob(f"{_STAGING_PREFIX}*"):
        shutil.rmtree(leftover)


def write_text(path: PathLike, text: str) -> None:
    with staged(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def check_replaceable(path: PathLike, is_ours: Callable[[Path], bool]) -> None:
    """Refuse an output path that holds something which slr_tf did not write."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path}: is a folder; name a file")
    if target.exists() and target.stat().st_size and not is_ours(target):
        raise InputError(f"{path}: exists and was not written by slr_tf; remove it or choose another name")
