"""The worker's camera, with a stand-in for OpenCV."""

import runpy
import sys
import time
from unittest.mock import MagicMock

import numpy as np
import pytest

from slr_tf.tracking.tracker import WORKER


class Camera:
    """Like a real one, it makes pictures at its own rate and queues those that have not been read."""

    def __init__(self, number):
        self.start, self.count = time.monotonic(), 0

    def read(self):
        self.count += 1
        time.sleep(max(self.start + self.count / 100 - time.monotonic(), 0))
        return (True, np.full((1, 1, 3), self.count)) if self.count <= 100 else (False, None)


def test_a_slow_tracker_drops_frames_and_does_not_fall_behind(monkeypatch):
    for name in ("av", "cv2", "mediapipe.python.solutions.hands", "mediapipe.python.solutions.holistic"):
        monkeypatch.setitem(sys.modules, name, MagicMock(VideoCapture=Camera))
    worker, numbers = runpy.run_path(str(WORKER)), []
    with pytest.raises(worker["UnreadableError"], match="gives no picture"):
        for _, picture in worker["_camera"](0):
            numbers.append(picture().item(0))
            time.sleep(0.1)
    assert numbers == sorted(numbers)
    assert numbers[-1] == 100
    assert len(numbers) <= 15
