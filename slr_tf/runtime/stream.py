"""Recognising signs or phrases in an endless run of frames."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import Clip
from slr_tf.readers.checks import MAX_FRAMES
from slr_tf.readers.in_memory import as_frame
from slr_tf.runtime.activity import Activity
from slr_tf.runtime.clock import Clock
from slr_tf.runtime.recognizer import Recognizer

# In seconds: what the model sees on either side of the movement, and the shortest movement that can be a sign.
_MARGIN, _SHORTEST = 0.12, 0.15


@dataclass(frozen=True)
class Utterance:
    """A sign or a phrase, from `start` to `end` in seconds. `prediction` is what `Recognizer.predict` gave for it."""

    start: float
    end: float
    prediction: Any

    @property
    def answer(self) -> str:
        return str(self.prediction)

    @property
    def confidence(self) -> float:
        return self.prediction.probability

    def to_json(self) -> dict[str, Any]:
        times = {"start": round(self.start, 3), "end": round(self.end, 3)}
        return times | {"confidence": round(self.confidence, 6)} | self.prediction.to_json()


class Stream:
    """Cuts frames into utterances at the signer's rests.

    Args:
        recognizer: The model that recognises each utterance.
        fps: The rate of frames that are fed without a time.
        pause: An utterance ends once the hands have been lowered or out of view for this many seconds.
        hold: It also ends once they have been still for this many seconds. The default is the task's.
        doubtful: Also return the utterances that the model doubts.
    """

    def __init__(
        self,
        recognizer: Recognizer,
        fps: float = 30,
        *,
        pause: float = 0.3,
        hold: float | None = None,
        doubtful: bool = False,
    ) -> None:
        hold = recognizer.task.stream_hold if hold is None else hold
        if not (fps > 0 and pause > 0 and hold > 0):
            raise InputError("fps, pause and hold must be above 0")
        self._recognizer, self._doubtful = recognizer, doubtful
        self._clock, self._pause, self._hold = Clock(fps), pause, hold
        self._frames: deque[tuple[float, Clip]] = deque()
        self._capacity = recognizer.metadata.frames or MAX_FRAMES
        self._activity = Activity()
        self._start: float | None = None
        self._last_raised = self._last_moved = -np.inf

    def feed(self, frame: Any, time: float | None = None) -> Utterance | None:
        """Take one frame, and return the utterance that it ends, if any.

        `frame` is an array [543, 3], a MediaPipe result, or a tuple of several trackers' results for one picture.
        `time` is in seconds; without it, frames come at `fps`.
        """
        points, now = as_frame(frame), self._clock.tick(time)
        # No utterance spans a gap in the frames, which also keeps times in milliseconds from giving any.
        before_gap = self.flush() if self._clock.has_jumped else None
        return self._take(points, now) or before_gap

    def _take(self, points: Clip, now: float) -> Utterance | None:
        self._frames.append((now, points))
        is_raised, has_moved = self._activity.feed(points)
        if is_raised:
            self._last_raised = now
        if has_moved:
            self._last_moved, self._start = now, now if self._start is None else self._start
        if self._start is None:
            while self._frames and (self._frames[0][0] < now - _MARGIN or len(self._frames) >= self._capacity):
                self._frames.popleft()
            return None
        rests = now - self._last_raised >= self._pause or now - self._last_moved >= self._hold
        return self.flush() if rests or len(self._frames) >= self._capacity else None

    def flush(self) -> Utterance | None:
        """End the utterance that is under way, as at the end of a video."""
        start, end, self._start = self._start, self._last_moved, None
        frames = [points for time, points in self._frames if time <= end + _MARGIN]
        self._frames.clear()
        if start is None or end - start < _SHORTEST:
            return None
        prediction = self._recognizer.predict(np.stack(frames))
        return Utterance(start, end, prediction) if self._doubtful or not prediction.doubt else None
