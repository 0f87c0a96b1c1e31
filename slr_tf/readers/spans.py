"""A part of a file, as its first and its last frame. Frames count from 1, and both ends are included."""

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import Clip

Span = tuple[int, int]
FIRST, LAST = WHOLE = 1, -1


def check_span(frames: int, span: Span) -> None:
    if max(span) > frames and span != WHOLE:
        raise InputError(f"it has {frames} frames, and the index asks for frame {max(span)}")


def cut(clip: Clip, start: int, end: int) -> Clip:
    check_span(len(clip), (start, end))
    return clip[start - 1 : None if end == LAST else end]
