# /// script
# requires-python = ">=3.11,<3.13"
# dependencies = [
#     "mediapipe==0.10.21; sys_platform != 'linux' or platform_machine != 'aarch64'",
#     "mediapipe==0.10.18; sys_platform == 'linux' and platform_machine == 'aarch64'",
#     "av>=17",
#     "opencv-contrib-python-headless<4.12",
#     "pillow>=10",
# ]
#
# [tool.uv]
# # Holistic needs none of these. They are large, and OpenCV's windows need libraries that servers lack.
# exclude-dependencies = ["jax", "jaxlib", "opencv-contrib-python", "sentencepiece"]
# ///
"""Runs MediaPipe for `slr_tf.tracking.tracker`, in an environment that has no slr_tf.

0.10.21 is the last release whose wheel holds the Holistic models, and it cannot be installed beside TensorFlow.
For Linux on ARM, the last is 0.10.18. av has `index_entries` from 17.
Each line of input is a request, as `_answer` takes it. The answers are lines of JSON, and the last has "end".
"""

import json
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from queue import Empty, Queue
from typing import Any

import av
import cv2
import numpy as np
from mediapipe.python.solutions.hands import Hands
from mediapipe.python.solutions.holistic import Holistic
from PIL import Image, ImageOps

# Each frame's time and a function that gives its RGB picture, since a skipped frame needs none.
Frames = Iterator[tuple[float, Callable[[], np.ndarray]]]
Parts = dict[str, list[list[float]]]
_SUFFIX, _HANDS = "_landmarks", ("left_hand", "right_hand")
_USUAL_RATE, _LARGEST_PHOTO = 30, 1280

# The hand detector misses a hand that fills the picture, so that is padded. These are tried in turn.
_PADDINGS = ((1.8, cv2.BORDER_REPLICATE), (1.0, cv2.BORDER_CONSTANT), (1.8, cv2.BORDER_CONSTANT))
_LARGEST_CLOSE_UP = 640
# A hand's length in shoulder widths. In a close-up, Holistic may fit a whole body into the hand.
_HAND_OF_A_PERSON, _HAND_OF_NOBODY = 0.6, 0.9
_PERSON_STAYS = 2.0  # seconds, for a face that is covered or turned away

# The seconds between two tracked frames: at least this, and where little changes, at most that.
_SHORTEST_GAP, _LONGEST_GAP = 1 / 36, 0.15
# The largest change from one frame to the next that counts as little, in grey levels of a thumbnail.
_THUMBNAIL, _CHANGE_WITH_HANDS, _CHANGE_WITHOUT_HANDS = 96, 12, 90
_HANDS_STAY = 0.35  # seconds, for a hand that is lost in a blur


class UnreadableError(Exception):
    pass


def _open_video(file: Any) -> Any:
    # Given a name and not a file, FFmpeg would take it for a URL or a pattern. A playlist may open nothing else.
    container = av.open(file, "r", options={"protocol_whitelist": "none"})
    if not container.streams.video:
        container.close()
        raise UnreadableError("it holds no video")
    return container


def _video(path: str, send: Callable[..., None]) -> Frames:
    with open(path, "rb") as file, _open_video(file) as container:
        stream, packets, count = container.streams.video[0], 0, 0
        send(frames=stream.frames)
        for packet in container.demux(stream):
            packets += bool(packet.size)
            for frame in packet.decode():
                seconds = count / float(stream.guessed_rate or _USUAL_RATE) if frame.time is None else frame.time
                yield seconds, partial(_upright, frame)
                count += 1
        if packets < len(stream.index_entries) and "mp4" in container.format.name:
            raise UnreadableError(f"it is truncated after {count} frames")


def _frame_times(path: str) -> list[float]:
    """Without decoding a frame."""
    with open(path, "rb") as file, _open_video(file) as container:
        stream = container.streams.video[0]
        stamps = [packet.pts for packet in container.demux(stream) if packet.size and not packet.is_discard]
        if None in stamps:
            return [count / float(stream.guessed_rate or _USUAL_RATE) for count in range(len(stamps))]
        return sorted(float(stamp * stream.time_base) for stamp in stamps)


def _upright(frame: av.VideoFrame) -> np.ndarray:
    """Phones store the picture as the sensor saw it, with a matrix that turns or mirrors it for display."""
    image = frame.to_ndarray(format="rgb24")
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return image
    (x_from_x, y_from_x, _), (x_from_y, y_from_y, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3).tolist()
    across, down = x_from_x, y_from_y
    if abs(y_from_x) > abs(x_from_x):
        image, across, down = image.swapaxes(0, 1), x_from_y, y_from_x
    return image[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]


def _camera(number: int) -> Frames:
    """Always the newest picture. A camera queues those that nobody has read, so a slow tracker would fall behind."""
    camera, start = cv2.VideoCapture(number), time.monotonic()
    newest: Queue[tuple[float, Any]] = Queue()

    def watch() -> None:
        while (image := camera.read()[1]) is not None:
            with suppress(Empty):
                newest.get_nowait()
            newest.put((time.monotonic() - start, image))
        newest.put((0.0, None))

    threading.Thread(target=watch, daemon=True).start()
    while (taken := newest.get())[1] is not None:
        yield taken[0], partial(np.flip, taken[1], -1)
    raise UnreadableError("it gives no picture; is it connected, allowed, and not in use?")


def _photo(path: str, name: str = "it") -> np.ndarray:
    with open(path, "rb") as file:
        try:
            image = Image.open(file, formats=("JPEG", "PNG", "BMP", "WEBP", "TIFF"))
            image.thumbnail((_LARGEST_PHOTO, _LARGEST_PHOTO))
            return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
        except Image.DecompressionBombError:
            raise UnreadableError(f"{name} has too many pixels; scale it down") from None
        except (OSError, ValueError, SyntaxError):
            raise UnreadableError(f"{name} is truncated, damaged or not a picture") from None


def _pictures(paths: list[str]) -> Frames:
    for count, path in enumerate(paths):
        image = _photo(path, os.path.basename(path))
        yield count / _USUAL_RATE, partial(np.asarray, image)


@cache
def _model(kind: Any, is_photo: bool, /) -> Any:
    return kind(static_image_mode=is_photo)


def _points(part: Any) -> list[list[float]]:
    return [[point.x, point.y, point.z] for point in part.landmark]


def _holistic(image: np.ndarray, is_photo: bool) -> Parts:
    result = _model(Holistic, is_photo).process(image)
    found = {name: getattr(result, name) for name in result._fields if name.endswith(_SUFFIX) and "world" not in name}
    return {name.removesuffix(_SUFFIX): _points(part) for name, part in found.items() if part}


def _hands_alone(image: np.ndarray, padding: tuple[float, int], is_photo: bool) -> Parts:
    """In fractions of the smallest square around the image, since no body shows how a wide image squeezes a hand."""
    if (scale := _LARGEST_CLOSE_UP / max(image.shape)) < 1:
        size = [max(1, round(scale * side)) for side in image.shape[1::-1]]
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    (height, width), (times, border) = image.shape[:2], padding
    side = round(times * max(height, width))
    top, left = (side - height) // 2, (side - width) // 2
    padded = cv2.copyMakeBorder(image, top, side - height - top, left, side - width - left, border)
    result = _model(Hands, is_photo).process(padded)
    centre = np.array([left + width / 2, top + height / 2, 0])
    hands = [
        ((np.array(_points(hand)) * side - centre) / max(height, width) + [0.5, 0.5, 0]).tolist()
        for hand in result.multi_hand_landmarks or []
    ]
    # This tracker takes every image for a mirrored one, so its "Left" is the hand that Holistic calls right.
    names = [_HANDS[each.classification[0].label == "Left"] for each in result.multi_handedness or []]
    if len(set(names)) < len(names):
        names, hands = list(_HANDS), sorted(hands, key=lambda hand: -hand[0][0])
    return dict(zip(names, hands, strict=True))


def _in_image(hands: Parts, image: np.ndarray) -> Parts:
    """From fractions of the square to those of the image."""
    height, width = image.shape[:2]
    centre, stretch = np.array([0.5, 0.5, 0]), max(height, width) / np.array([width, height, width])
    return {name: ((hand - centre) * stretch + centre).tolist() for name, hand in hands.items()}


def _hand_size(parts: Parts, image: np.ndarray) -> float:
    """The length of the smaller hand in shoulder widths. Infinite if there is no hand or no pose."""
    if "pose" not in parts:
        return math.inf
    pixels = {name: np.array(parts[name])[:, :2] * image.shape[1::-1] for name in ("pose", *_HANDS) if name in parts}
    width = max(math.dist(*pixels.pop("pose")[11:13]), 1)
    return min((np.linalg.norm(hand - hand[0], axis=1).max() / width for hand in pixels.values()), default=math.inf)


def _shows_person(parts: Parts, image: np.ndarray) -> bool:
    return "face" in parts or _hand_size(parts, image) < _HAND_OF_A_PERSON


def _has_hand(parts: Parts) -> bool:
    return any(name in parts for name in _HANDS)


def _track_photo(image: np.ndarray) -> Parts:
    parts = _holistic(image, is_photo=True)
    if (is_person := _shows_person(parts, image)) and _has_hand(parts):
        return parts
    # Holistic also misses the hand of a person whose arm is out of view.
    hands = next(filter(None, (_hands_alone(image, padding, is_photo=True) for padding in _PADDINGS)), {})
    return parts | _in_image(hands, image) if is_person else hands


class _Follower:
    """Tracks the frames of one video or camera: the whole signer, or in a close-up the hands alone."""

    def __init__(self) -> None:
        self._person_seen, self._is_close_up, self._misses = -math.inf, False, 0
        self._used = set[Any]()

    def __call__(self, seconds: float, image: np.ndarray) -> Parts:
        self._used.add(Holistic)
        parts = _holistic(image := np.ascontiguousarray(image), is_photo=False)
        if _shows_person(parts, image):
            self._person_seen, self._is_close_up = seconds, False
        if seconds < self._person_seen + _PERSON_STAYS:
            return parts
        self._used.add(Hands)
        hands = _hands_alone(image, _PADDINGS[self._misses % len(_PADDINGS)], is_photo=False)
        self._misses += not hands
        if hands and _hand_size(_in_image(hands, image) | _only_pose(parts), image) > _HAND_OF_NOBODY:
            self._is_close_up = True
        return hands if self._is_close_up else parts

    def close(self) -> None:
        """Or tracking would carry over from one video to the next."""
        for kind in self._used:
            _model(kind, False).reset()


def _only_pose(parts: Parts) -> Parts:
    return {"pose": parts["pose"]} if "pose" in parts else {}


def _thumbnail(image: np.ndarray) -> np.ndarray:
    step = max(1, min(image.shape[:2]) // (3 * _THUMBNAIL))
    green = np.ascontiguousarray(image[::step, ::step, 1])
    return cv2.resize(green, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA).astype(np.int16)


def _sparingly(frames: Frames, follow: Callable[[float, np.ndarray], Parts]) -> Iterator[tuple[float, Parts | None]]:
    """Each frame's time and points, or None if the tracked frames around it tell as much. The last is tracked."""
    waiting: list[tuple[float, Callable[[], np.ndarray], bool]] = []  # with whether it was skipped for being idle
    looked = tracked = hand_seen = -math.inf
    before = None
    for seconds, picture in frames:
        if 0 < (gap := seconds - looked) < _SHORTEST_GAP:
            waiting.append((seconds, picture, False))
            continue
        image, looked = picture(), seconds
        thumbnail, is_resting = _thumbnail(image), seconds > hand_seen + _HANDS_STAY
        change, before = math.inf if before is None else np.abs(thumbnail - before).max(), thumbnail
        is_idle = change < (_CHANGE_WITHOUT_HANDS if is_resting else _CHANGE_WITH_HANDS)
        if is_idle and gap > 0 and seconds + gap - tracked < _LONGEST_GAP:
            waiting.append((seconds, picture, True))
            continue
        parts, tracked = follow(seconds, image), seconds
        # A hand has come into view, perhaps in one of the skipped frames.
        goes_back = is_resting and _has_hand(parts) and any(was_idle for *_, was_idle in waiting)
        for earlier, its_picture, was_idle in waiting:
            yield earlier, follow(earlier, its_picture()) if goes_back and was_idle else None
        waiting, hand_seen = [], seconds if _has_hand(parts) else hand_seen
        yield seconds, follow(seconds, image) if goes_back else parts
    yield from ((seconds, None) for seconds, *_ in waiting[:-1])
    yield from ((seconds, follow(seconds, picture())) for seconds, picture, _ in waiting[-1:])


def _answer(request: dict[str, Any], send: Callable[..., None]) -> None:
    """`request` has one of "times", "photo", "video", "pictures" and "camera", and perhaps "last" and "every_frame"."""
    if "times" in request:
        send(times=_frame_times(request["times"]))
        return
    if "photo" in request:
        send(time=0.0, parts=_track_photo(_photo(request["photo"])))
        return
    if "video" in request:
        frames = _video(request["video"], send)
    else:
        frames = _pictures(request["pictures"]) if "pictures" in request else _camera(request["camera"])
    follow = _Follower()
    try:
        if request.get("every_frame") or "camera" in request:  # whose frames cannot wait for later ones
            found: Any = ((seconds, follow(seconds, picture())) for seconds, picture in frames)
        else:
            found = _sparingly(frames, follow)
        for count, (seconds, parts) in enumerate(found, 1):
            send(time=seconds, parts=parts)
            if parts is not None and count >= request.get("last", math.inf):
                break
    finally:
        follow.close()


def main() -> None:
    # Libraries print too, so the answers get standard output to themselves.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def send(**message: Any) -> None:
        print(json.dumps(message), file=answers, flush=True)

    _model(Holistic, False)  # so that a broken installation is not blamed on a file
    send(ready=True)
    for request in map(json.loads, sys.stdin):
        try:
            _answer(request, send)
            send(end="")
        except UnreadableError as error:
            send(end=str(error))
        except av.FFmpegError as error:
            send(end=f"it is truncated, damaged or not a video ({error.strerror})")
        except OSError as error:
            send(end=error.strerror or str(error))


if __name__ == "__main__":
    main()
