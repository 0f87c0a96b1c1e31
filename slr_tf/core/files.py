"""Writing files so that a kill, a full disk or a second writer leaves the earlier ones whole."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from slr_tf.core.errors import InputError, blaming

PathLike = str | os.PathLike[str]
LOCK_NAME = ".slr_tf-lock"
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


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Make `folder` if need be, and take it for one writer. Raises InputError at once if another has it.

    The operating system holds the lock, so a kill releases it. Until then the folder has an empty file, LOCK_NAME.
    """
    from filelock import FileLock, Timeout  # not part of an install for prediction alone

    lock = FileLock(folder / LOCK_NAME)
    with blaming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError("another slr-tf command is writing here; wait for it, or choose another folder") from None
    try:
        yield
    finally:
        # Before the release, so that it is never another's lock. filelock checks that it did not lock a removed file.
        with suppress(OSError):
            (folder / LOCK_NAME).unlink()
        lock.release()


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
