"""Landmarks from videos, photographs and cameras, through MediaPipe in a process and an environment of its own."""

import atexit
import json
import logging
import math
import os
import subprocess
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from slr_tf.core.errors import InputError, SetupError, needing_extra

logger = logging.getLogger(__name__)

WORKER = Path(__file__).with_name("holistic_worker.py")


def run_tracker(
    request: dict[str, Any], check_length: Callable[[int], None] | None
) -> Generator[tuple[float, Any], None, None]:
    """Yield each frame's time in seconds, and its points by part, or None for a frame between two tracked ones.

    `request` is as the worker's `_answer` takes it. `check_length` first gets a video's number of frames.
    """
    time = -math.inf
    with closing(_ask(request)) as messages:
        for message in messages:
            if "parts" in message:
                time = max(time, message["time"])  # some containers number their frames out of order
                yield time, message["parts"]
            elif "frames" in message and check_length:
                check_length(message["frames"])


def frame_times(video: Path) -> list[float]:
    """The second at which each frame of a video is shown. Nothing is tracked."""
    (times,) = (message["times"] for message in _ask({"times": str(video.absolute())}) if "times" in message)
    return times


def _ask(request: dict[str, Any]) -> Generator[dict[str, Any], None, None]:
    try:
        worker = _idle.get_nowait()
    except Empty:
        worker = _Worker()
    is_idle = False
    try:
        for message in worker.ask(request):
            is_idle = "end" in message
            if message.get("end"):
                raise InputError(message["end"])
            yield message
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

    def ask(self, request: dict[str, Any]) -> Iterator[dict[str, Any]]:
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            print(json.dumps(request), file=self._process.stdin, flush=True)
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
