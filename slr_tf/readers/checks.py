"""The limits and conventions that every clip meets, whatever it was read from."""

import logging
import math
import struct
import zipfile
import zlib
from functools import cache
from pathlib import Path
from tokenize import TokenError

import numpy as np

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import ALL_POINTS, LEFT_HAND, RIGHT_HAND, Clip, Points
from slr_tf.readers.metres import check_not_metres

logger = logging.getLogger(__name__)

MAX_FRAMES = 5_000
# For the formats that are read whole.
MAX_FILE_BYTES = 2**30
# MediaPipe extrapolates limbs a few image widths beyond the picture; pixel coordinates lie far past this.
MAX_COORDINATE = 32.0
_FEWEST_PIXELS = 8  # that a clip in pixels reaches
# What the parsers of other libraries raise at damaged bytes.
DAMAGE = (
    *(ValueError, TypeError, LookupError, ArithmeticError, EOFError, SyntaxError, RuntimeError),
    *(TokenError, struct.error, zipfile.BadZipFile, zlib.error),
)


def check_frame_count(count: int) -> None:
    if count > MAX_FRAMES:
        raise InputError(f"a clip of {count:,} frames is past the limit of {MAX_FRAMES:,}; cut it into shorter clips")


def check_file_size(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise InputError(f"at {size / 2**30:.1f} GiB it is past the limit of 1 GiB; divide it, or save it as parquet")


@cache
def warn_unread(what: str) -> None:
    """Once, however many files hold it."""
    logger.warning("Not read, since it is no part of MediaPipe Holistic's landmarks: %s", what)


@cache
def say_once(message: str) -> None:
    logger.info(message)


def check_values(clip: Clip, points: Points = ALL_POINTS) -> None:
    if not clip.size:
        return
    largest = max(float(np.fmax.reduce(clip, axis=None)), -float(np.fmin.reduce(clip, axis=None)))
    if math.isinf(largest):
        raise InputError("it holds infinite coordinates; a missing point should be NaN")
    if largest > MAX_COORDINATE:
        raise InputError(f"coordinates reach {largest:.0f}, like pixels; give --image-size, as in 640x480")
    check_not_metres(clip, points)


def to_fractions(clip: Clip, image_size: tuple[int, int]) -> None:
    """From pixels, in place. Some programs multiply depth by the width, and some leave it."""
    clip[..., :2] /= image_size
    if np.fmax.reduce(np.abs(clip[..., 2]), axis=None, initial=0) > MAX_COORDINATE:
        clip[..., 2] /= image_size[0]


def tidy(clip: Clip, points: Points = ALL_POINTS, image_size: tuple[int, int] | None = None) -> Clip:
    """Check a freshly read clip of `points`, and in place make every point either whole or NaN throughout.

    With an `image_size`, the clip is in pixels.
    """
    if image_size:
        if 0 < np.fmax.reduce(np.abs(clip[..., :2]), axis=None, initial=0) < _FEWEST_PIXELS:
            raise InputError("its coordinates are fractions of the image already; leave out --image-size")
        to_fractions(clip, image_size)
    check_values(clip, points)
    x, y, z = clip[..., 0], clip[..., 1], clip[..., 2]
    np.copyto(z, 0, where=np.isnan(z))
    is_zero = (x == 0) & (y == 0) & (z == 0)
    missing = np.isnan(x) | np.isnan(y) | is_zero
    if is_zero.any():
        # A hand may be given relative to its wrist. It is missing only if it is zeros throughout.
        for wrist, *fingers in _hands_among(points):
            missing[:, wrist] &= ~is_zero[:, wrist] | missing[:, fingers].all(1)
    for axis in (x, y, z):
        np.copyto(axis, np.nan, where=missing)
    return clip


@cache
def _hands_among(points: Points) -> list[list[int]]:
    hands = [hand for hand in (LEFT_HAND, RIGHT_HAND) if hand[0] in points]
    return [[points.index(point) for point in hand if point in points] for hand in hands]
