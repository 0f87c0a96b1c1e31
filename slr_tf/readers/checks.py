"""The limits and conventions that every clip meets, whatever it was read from."""

import struct
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

import numpy as np

from slr_tf.errors import InputError
from slr_tf.landmarks import Clip

MAX_FRAMES = 5_000
# For the formats that are read whole.
MAX_FILE_BYTES = 2**30
# MediaPipe extrapolates limbs a few image widths beyond the picture; pixel coordinates lie far past this.
MAX_COORDINATE = 32.0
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


def check_values(clip: Clip) -> None:
    if not clip.size:
        return
    largest = max(np.fmax.reduce(clip, axis=None), -np.fmin.reduce(clip, axis=None))
    if np.isinf(largest):
        raise InputError("it holds infinite coordinates; a missing point should be NaN")
    if largest > MAX_COORDINATE:
        raise InputError(f"coordinates reach {largest:.0f}, like pixels; divide them by the image's width and height")


def tidy(clip: Clip) -> Clip:
    """Check a freshly read clip, and in place make every point either whole or NaN throughout."""
    check_values(clip)
    x, y, z = np.moveaxis(clip, -1, 0)
    np.copyto(z, 0, where=np.isnan(z))
    missing = np.isnan(x) | np.isnan(y) | ((x == 0) & (y == 0) & (z == 0))
    for axis in (x, y, z):
        np.copyto(axis, np.nan, where=missing)
    return clip
