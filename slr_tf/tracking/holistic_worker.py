# /// script
# requires-python = ">=3.11,<3.13"
# dependencies = [
#     "mediapipe==0.10.21; sys_platform != 'linux' or platform_machine != 'aarch64'",
#     "mediapipe==0.10.18; sys_platform == 'linux' and platform_machine == 'aarch64'",
#     "av>=17",
#     "opencv-contrib-python-headless<4.12",
# ]
#
# [tool.uv]
# # Holistic needs none of these. They are large, and OpenCV's windows need libraries that servers lack.
# exclude-dependencies = ["jax", "jaxlib", "opencv-contrib-python", "sentencepiece"]
# ///
"""Runs MediaPipe Holistic for `slr_tf.tracking.tracker`, in an environment that has no slr_tf.

0.10.21 is the last release whose wheel holds the Holistic models, and it cannot be installed beside TensorFlow.
For Linux on ARM, the last is 0.10.18. av has `index_entries` from 17.
Each line of input is a video's path or a camera's number. The answers are lines of JSON, and the last has "end".
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import av
import cv2
import numpy as np
from mediapipe.python.solutions.holistic import Holistic

Images = Iterator[tuple[float, np.ndarray]]
_SUFFIX = "_landmarks"


class UnreadableError(Exception):
    pass


def _video(path: str, send: Callable[..., None]) -> Images:
    # Given a name and not a file, FFmpeg would take it for a URL or a pattern. A playlist may open nothing else.
    with open(path, "rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
        if not container.streams.video:
            raise UnreadableError("it holds no video")
        stream, packets, count = container.streams.video[0], 0, 0
        send(frames=stream.frames)
        for packet in container.demux(stream):
            packets += bool(packet.size)
            for frame in packet.decode():
                yield count / float(stream.guessed_rate or 30) if frame.time is None else frame.time, _upright(frame)
                count += 1
        if packets < len(stream.index_entries) and "mp4" in container.format.name:
            raise UnreadableError(f"it is truncated after {count} frames")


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


def _camera(number: int) -> Images:
    camera, start = cv2.VideoCapture(number), time.monotonic()
    while True:
        is_open, image = camera.read()
        if not is_open:
            raise UnreadableError("it gives no picture; is it connected, allowed, and not in use?")
        yield time.monotonic() - start, image[..., ::-1]


def main() -> None:
    # Libraries print too, so the answers get standard output to themselves.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def send(**message: Any) -> None:
        print(json.dumps(message), file=answers, flush=True)

    with Holistic() as holistic:
        send(ready=True)
        for source in map(json.loads, sys.stdin):
            try:
                for seconds, image in _camera(source) if isinstance(source, int) else _video(source, send):
                    result = holistic.process(np.ascontiguousarray(image))
                    found = {name: getattr(result, name) for name in result._fields if name.endswith(_SUFFIX)}
                    parts = {
                        name.removesuffix(_SUFFIX): [(point.x, point.y, point.z) for point in part.landmark]
                        for name, part in found.items()
                        if part and "world" not in name
                    }
                    send(time=seconds, parts=parts)
                send(end="")
            except UnreadableError as error:
                send(end=str(error))
            except av.FFmpegError as error:
                send(end=f"it is truncated, damaged or not a video ({error.strerror})")
            except OSError as error:
                send(end=error.strerror)
            # Or tracking would carry over from one video to the next.
            holistic.reset()


if __name__ == "__main__":
    main()
