"""The way in for clips that a program already holds."""

from typing import Any

import numpy as np

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.landmarks import NUM_POINTS, PARTS, Clip
from slr_tf.readers.arrays import from_array, from_parts
from slr_tf.readers.checks import check_frame_count, check_values, tidy
from slr_tf.readers.layouts import split_parts
from slr_tf.readers.mediapipe_results import from_results, is_one_frame_of_results, is_result


def as_frame(source: Any) -> Clip:
    """One frame as a new array [543, 3], NaN where a point is missing. A tuple of results is of several trackers."""
    if len(clip := as_clip(source)) != 1:
        raise InputError(f"give one frame at a time, not {len(clip)}; several trackers' results go in a tuple")
    return (tidy(clip.copy()) if clip is source else clip)[0]


def as_clip(source: Any, layout: str | None = None) -> Clip:
    """An array, one MediaPipe result or a list of them as float32 [frames, 543, 3]. One that is so is not copied."""
    if not isinstance(source, np.ndarray):
        if is_one_frame_of_results(source):
            return tidy(from_results([source]))
        if isinstance(source, list | tuple) and source and is_result(source[0]):
            return tidy(from_results(source))
        with blaming("a clip is an array or a list of MediaPipe results", ValueError, TypeError):
            source = np.asarray(source, np.float32)
    if layout or source.shape[1:] != (NUM_POINTS, 3) or source.dtype != np.float32:
        return tidy(from_array(source, layout))
    check_frame_count(len(source))
    if list(parts := split_parts(source)) != list(PARTS):
        return tidy(from_parts(parts, len(source)))
    check_values(source)
    return source
