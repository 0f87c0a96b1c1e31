"""Landmarks from videos and cameras, through MediaPipe in a process and an environment of its own."""

import atexit
import json
import logging
import os
import subprocess
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from slr_tf.errors import InputError, SetupError, needing_extra
from slr_tf.landmarks import HANDS, Clip
from slr_tf.readers.arrays import from_parts
from slr_tf.readers.checks import check_frame_count

logger = logging.getLogger(__name__)

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".3gp", ".mts")
WORKER = Path(__file__).with_name("holistic_worker.py")


def read_video(path: Path) -> Clip:
    frames = []
    with closing(track(path, limited=True)) as tracked:
        for _, frame in tracked:
            frames.append(frame)
            check_frame_count(len(frames))
    if not frames:
        raise InputError("it has no frames")
    clip = np.stack(frames)
    if np.isnan(clip[:, HANDS]).all():
        seen = "nobody" if np.isnan(clip).all() else "no hand"
        raise InputError(f"{seen} is seen in any of its {len(clip)} frames; the signer should be upright and in view")
    return clip


def track(source: Path | int, limited: bool = False) -> Generator[tuple[float, Clip], None, None]:
    """Yield the time in seconds and the landmarks [543, 3] of each frame of a video, or of a numbered camera."""
    try:
        worker = _idle.get_nowait()
    except Empty:
        worker = _Worker()
    is_idle, time = False, -np.inf
    try:
        for message in worker.ask(source if isinstance(source, int) else str(source.absolute())):
            if "parts" in message:
                time = max(time, message["time"])  # some containers number their frames out of order
                yield time, from_parts({name: [part] for name, part in message["parts"].items()}, 1)[0]
            elif "frames" in message and limited:
                check_frame_count(message["frames"])
            elif "end" in message:
                is_idle = True
                if message["end"]:
                    raise InputError(message["end"])
    finally:
        # Starting one takes as long as tracking a short video.
        (_idle.put if is_idle else _Worker.close)(worker)


class _Worker:
    def __init__(self) -> None:
        with needing_extra("video"):
            from uv import find_uv_bin
        _announce()
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self._process = subprocess.Popen(
            [find_uv_bin(), "run", "--quiet", "--script", WORKER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            env={name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
        )
        self._is_ready = False

    def ask(self, source: str | int) -> Iterator[dict[str, Any]]:
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            print(json.dumps(source), file=self._process.stdin, flush=True)
        for message in map(json.loads, self._process.stdout):
            self._is_ready = True
            yield message
            if "end" in message:
                return
        self._log.seek(0)
        cause = " ".join(" ".join(self._log.readlines()[-3:]).split())
        if self._is_ready:
            raise InputError(f"MediaPipe stopped while reading it: {cause}")
        raise SetupError(f"MediaPipe could not be set up: {cause}")

    def close(self) -> None:
        self._process.terminate()
        with suppress(BrokenPipeError), self._log, self._process:
            pass


_idle: SimpleQueue[_Worker] = SimpleQueue()


@atexit.register
def _close_idle() -> None:
    while not _idle.empty():
        _idle.get().close()


@cache
def _announce() -> None:
    logger.info("Starting MediaPipe. The first time, it is installed into an environment of its own.")
