"""Bouts of signing: the stretches of frames between two rests."""

import math
from collections import deque

import numpy as np

from slr_tf.core.landmarks import Clip
from slr_tf.readers.checks import MAX_FRAMES
from slr_tf.runtime.activity import Activity
from slr_tf.runtime.recognizer import Recognizer
from slr_tf.runtime.utterance import Utterance

# In seconds: what the model sees on either side of the movement, and the shortest movement that can be a sign.
MARGIN, SHORTEST = 0.13, 0.15


class Bouts:
    """Recognises each bout whole, for a model that gives a sequence.

    A bout starts when a raised hand moves. It ends once the hands are lowered for `pause` seconds, or still for `hold`.
    """

    def __init__(self, recognizer: Recognizer, pause: float, hold: float) -> None:
        self._recognizer, self._pause, self._hold = recognizer, pause, hold
        self._capacity = recognizer.metadata.frames or MAX_FRAMES
        self._frames: deque[tuple[float, Clip]] = deque()
        self._activity = Activity()
        self._in_bout = False
        self._start = self._last_raised = self._last_moved = -math.inf

    def take(self, now: float, points: Clip) -> list[Utterance]:
        """The utterances that are settled by one more frame."""
        self._frames.append((now, points))
        is_raised, has_moved = self._activity.feed(points)
        if is_raised:
            self._last_raised = now
        if has_moved:
            self._last_moved, self._start, self._in_bout = now, self._start if self._in_bout else now, True
        if not self._in_bout:
            while self._frames and (self._frames[0][0] < now - MARGIN or len(self._frames) >= self._capacity):
                self._frames.popleft()
            return []
        if now - self._last_raised >= self._pause or now - self._last_moved >= self._hold:
            return self.finish()
        return self._go_on(now)

    def finish(self) -> list[Utterance]:
        """End the bout that is under way, and return what is left of its utterances."""
        heard = self._conclude() if self._in_bout else []
        self._frames.clear()
        self._in_bout = False
        return heard

    def _go_on(self, now: float) -> list[Utterance]:
        return self.finish() if len(self._frames) >= self._capacity else []

    def _conclude(self) -> list[Utterance]:
        if self._last_moved - self._start < SHORTEST:
            return []
        frames = [points for time, points in self._frames if time <= self._last_moved + MARGIN]
        return [Utterance(self._start, self._last_moved, self._recognizer.predict(np.stack(frames)))]
