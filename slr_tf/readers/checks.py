"""The limits and conventions that every clip meets, whatever it was read from."""

import numpy as np
from numpy.typing import ArrayLike

from slr_tf.errors import InputError
from slr_tf.landmarks import NUM_POINTS, Clip

MAX_FRAMES = 5_000
# MediaPipe extrapolates limbs a few image widths beyond the picture; pixel coordinates lie far past this.
MAX_COORDINATE = 32.0


def check_frame_count(count: int) -> None:
    if count > MAX_FRAMES:
        raise InputError(f"a clip of {count:,} frames is past the limit of {MAX_FRAMES:,}; cut it into shorter clips")


def check_values(clip: Clip) -> None:
    if not clip.size:
        return
    largest = max(np.fmax.reduce(clip, axis=None), -np.fmin.reduce(clip, axis=None))
    if np.isinf(largest):
        raise InputError("it holds infinite coordinates; a missing point should be NaN")
    if largest > MAX_COORDINATE:
        raise InputError(f"coordinates reach {largest:.0f}, like pixels; divide them by the image's width and height")


def as_clip(array: ArrayLike) -> Clip:
    """A caller's array as float32 [frames, 543, 3], checked but not copied."""
    clip = np.asarray(array, np.float32)
    if clip.shape[1:] != (NUM_POINTS, 3):
        raise InputError(f"a clip has the shape [frames, {NUM_POINTS}, 3], not {list(clip.shape)}")
    check_frame_count(len(clip))
    check_values(clip)
    return clip


def tidy(clip: Clip) -> Clip:
    """Check a freshly read clip, and in place make every point either whole or NaN throughout."""
    check_values(clip)
    x, y, z = np.moveaxis(clip, -1, 0)
    np.copyto(z, 0, where=np.isnan(z))
    missing = np.isnan(x) | np.isnan(y) | ((x == 0) & (y == 0) & (z == 0))
    for axis in (x, y, z):
        np.copyto(axis, np.nan, where=missing)
    return clip
