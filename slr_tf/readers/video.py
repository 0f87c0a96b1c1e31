"""Videos, photographs, folders of pictures and cameras as frames of landmarks."""

from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import HANDS, Clip
from slr_tf.readers.arrays import from_parts
from slr_tf.readers.checks import check_frame_count
from slr_tf.readers.frame_folders import files_ending, in_frame_order
from slr_tf.readers.spans import LAST, WHOLE, Span, check_span
from slr_tf.tracking.cache import TrackedClips
from slr_tf.tracking.tracker import run_tracker

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".3gp", ".mts")
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".webp", ".tif", ".tiff")
Timed = tuple[float, Clip]


def needs_tracking(path: Path) -> bool:
    if path.is_dir():
        return bool(files_ending(path, PHOTO_SUFFIXES)) and not files_ending(path, (".npy",))
    return path.suffix.lower() in (*VIDEO_SUFFIXES, *PHOTO_SUFFIXES)


def read_video(path: Path, every_frame: bool = False) -> Clip:
    """A whole video, photograph or folder of pictures."""
    ((_, clip),) = read_spans(path, [WHOLE], every_frame)
    if isinstance(clip, InputError):
        raise clip
    return clip


def read_spans(path: Path, spans: Collection[Span], every_frame: bool) -> Iterator[tuple[Span, Clip | InputError]]:
    """Each span's clip, or why it has none. The video is tracked once, and only its unfinished spans are in memory."""
    request: dict[str, Any] = _request(path) | {"every_frame": every_frame}
    kept = TrackedClips(list(map(Path, request.get("pictures", [path]))), every_frame)
    missing = []
    for span in spans:
        if (clip := kept.get(span)) is None:
            missing.append(span)
        else:
            yield span, _with_a_hand(clip)
    if not missing:
        return
    if LAST not in (ends := [last for _, last in missing]):
        request["last"] = int(max(ends))
    with closing(_track(request, limited=WHOLE in missing)) as tracked:
        for span, part in _cut((frame for _, frame in tracked), missing):
            if not isinstance(part, InputError):
                kept.put(span, part)
            yield span, part if isinstance(part, InputError) else _with_a_hand(part)


def track(source: Path | int, limited: bool = False) -> Generator[Timed, None, None]:
    """Yield the time in seconds and the landmarks [543, 3] of each frame of a video, or of a numbered camera."""
    yield from _track({"camera": source} if isinstance(source, int) else _request(source), limited)


def _request(path: Path) -> dict[str, Any]:
    if path.is_dir():
        return {"pictures": [str(file.absolute()) for file in in_frame_order(files_ending(path, PHOTO_SUFFIXES))]}
    return {"photo" if path.suffix.lower() in PHOTO_SUFFIXES else "video": str(path.absolute())}


def _track(request: dict[str, Any], limited: bool) -> Generator[Timed, None, None]:
    skipped: list[float] = []
    before: Timed
    with closing(run_tracker(request, check_frame_count if limited else None)) as tracked:
        for time, parts in tracked:
            if parts is None:
                skipped.append(time)
                continue
            now = time, from_parts({name: [part] for name, part in parts.items()}, 1)[0]
            yield from ((moment, _between(before, now, moment)) for moment in skipped)  # noqa: F821
            skipped, before = [], (time, now[1].copy())
            yield now


def _between(before: Timed, after: Timed, time: float) -> Clip:
    """A point that one of the two lacks is as in the nearer."""
    share = (time - before[0]) / (after[0] - before[0] or 1)
    blend = before[1] + share * (after[1] - before[1])
    return np.where(np.isnan(blend), after[1] if share > 0.5 else before[1], blend)


def _cut(frames: Iterable[Clip], spans: list[Span]) -> Iterator[tuple[Span, Clip | InputError]]:
    waiting, count = sorted(spans, reverse=True), 0
    begun: dict[Span, list[Clip]] = {}
    for count, frame in enumerate(frames, 1):
        while waiting and waiting[-1][0] == count:
            begun[waiting.pop()] = []
        for span, own in list(begun.items()):
            own.append(frame)
            check_frame_count(len(own))
            if span[1] == count:
                yield span, np.stack(begun.pop(span))
    if not count:
        raise InputError("it has no frames")
    for span in (*begun, *waiting):
        try:
            check_span(count, span)
            yield span, np.stack(begun[span])
        except InputError as error:
            yield span, error


def _with_a_hand(clip: Clip) -> Clip | InputError:
    if not np.isnan(clip[:, HANDS]).all():
        return clip
    if len(clip) == 1:
        return InputError("no hand is seen in it")
    seen = "nobody" if np.isnan(clip).all() else "no hand"
    return InputError(f"{seen} is seen in any of its {len(clip)} frames; the signer should be upright and in view")
