"""Videos and cameras as frames of landmarks."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import numpy as np

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import HANDS, Clip
from slr_tf.readers.arrays import from_parts
from slr_tf.readers.checks import check_frame_count
from slr_tf.tracking.tracker import run_tracker

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".3gp", ".mts")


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
    for time, parts in run_tracker(source, check_frame_count if limited else None):
        yield time, from_parts({name: [part] for name, part in parts.items()}, 1)[0]
