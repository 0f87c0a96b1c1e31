"""The clips that were tracked lately, so that the same pictures are not tracked twice."""

import hashlib
import json
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from slr_tf.core.errors import needing_extra
from slr_tf.core.files import staged
from slr_tf.core.landmarks import NUM_POINTS, Clip
from slr_tf.tracking.tracker import WORKER

logger = logging.getLogger(__name__)

SETTING, OFF = "SLR_TF_CACHE", "off"
MAX_BYTES = 256 * 2**20
# Listing the folder for each of thousands of photographs would take longer than tracking them.
_WRITES_BETWEEN_TRIMS = 20
_FILES = "[0-9a-f]" * 32 + ".npy"
_writes = count()


class TrackedClips:
    """The kept clips of some files. They are found by the files' content and the tracker's code, never by a name."""

    def __init__(self, files: Sequence[Path], settings: object) -> None:
        self._folder = _folder()
        self._identity = [settings, *map(_digest, (WORKER, *files))] if self._folder else []

    def get(self, span: tuple[int, int]) -> Clip | None:
        if self._folder:
            with suppress(OSError, ValueError, EOFError):  # a damaged file is as good as none
                clip = np.load(path := self._folder / self._name(span), allow_pickle=False)
                if clip.shape[1:] == (NUM_POINTS, 3) and clip.dtype == np.float32:
                    path.touch()
                    return clip
        return None

    def put(self, span: tuple[int, int], clip: Clip) -> None:
        if not self._folder:
            return
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)  # landmarks are personal data
            with staged(self._folder / self._name(span)) as draft:
                np.save(draft, clip)
            if next(_writes) % _WRITES_BETWEEN_TRIMS == 0:
                _trim(self._folder)
        except OSError as error:
            _warn(f"Tracked clips are not kept in {self._folder}: {error.strerror}. {SETTING}={OFF} stops trying.")

    def _name(self, span: tuple[int, int]) -> str:
        return hashlib.sha256(json.dumps([self._identity, *map(int, span)]).encode()).hexdigest()[:32] + ".npy"


def _folder() -> Path | None:
    if chosen := os.environ.get(SETTING):
        return None if chosen == OFF else Path(chosen, "tracked")
    with needing_extra("video"):
        from platformdirs import user_cache_path
    return user_cache_path("slr_tf", appauthor=False) / "tracked"


def _digest(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _trim(folder: Path) -> None:
    """Remove the clips that were used longest ago."""
    with suppress(FileNotFoundError):  # another process is doing the same
        files, total = {path: path.stat() for path in folder.glob(_FILES)}, 0
        for path in sorted(files, key=lambda path: -files[path].st_mtime_ns):
            if (total := total + files[path].st_size) > MAX_BYTES:
                path.unlink()


@cache
def _warn(message: str) -> None:
    logger.warning(message)
