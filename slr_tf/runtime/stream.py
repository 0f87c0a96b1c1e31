"""Recognising signs or phrases in an endless run of frames."""

from collections import deque
from typing import Any

from slr_tf.core.errors import InputError
from slr_tf.readers.in_memory import as_frame
from slr_tf.runtime.bouts import Bouts
from slr_tf.runtime.chain import LIVE, Search, SignChain
from slr_tf.runtime.clock import Clock
from slr_tf.runtime.recognizer import Recognizer
from slr_tf.runtime.shapes import HeldShapes
from slr_tf.runtime.utterance import Utterance

PAUSE = 0.3


class Stream:
    """Cuts frames into utterances: single signs, with or without rests between them, or phrases between rests.

    Args:
        recognizer: The model that recognises each utterance.
        fps: The rate of frames that are fed without a time.
        pause: The signer rests once the hands have been lowered or out of view for this many seconds.
        hold: Or once they have been still for this many seconds. The default is the task's.
        doubtful: Also return the utterances that the model doubts.
    """

    def __init__(
        self,
        recognizer: Recognizer,
        fps: float = 30,
        *,
        pause: float = PAUSE,
        hold: float | None = None,
        doubtful: bool = False,
    ) -> None:
        hold = recognizer.task.stream_hold if hold is None else hold
        if not (fps > 0 and pause > 0 and hold > 0):
            raise InputError("fps, pause and hold must be above 0")
        self._clock, self._cutter, self._doubtful = Clock(fps), cutter_for(recognizer, pause, hold, LIVE), doubtful
        self._waiting: deque[Utterance] = deque()

    def feed(self, frame: Any, time: float | None = None) -> Utterance | None:
        """Take one frame, and return the next utterance if one has ended.

        `frame` is an array [543, 3], a MediaPipe result, or a tuple of several trackers' results for one picture.
        `time` is in seconds; without it, frames come at `fps`.
        """
        points, now = as_frame(frame), self._clock.tick(time)
        # No utterance spans a gap in the frames, which also keeps times in milliseconds from giving any.
        before_gap = self._cutter.finish() if self._clock.has_jumped else []
        return self._next(before_gap + self._cutter.take(now, points))

    def flush(self) -> Utterance | None:
        """End the signing that is under way, as at the end of a video. Call it until it returns None."""
        return self._next(self._cutter.finish())

    def _next(self, heard: list[Utterance]) -> Utterance | None:
        self._waiting += [each for each in heard if self._doubtful or not each.prediction.doubt]
        return self._waiting.popleft() if self._waiting else None


def cutter_for(recognizer: Recognizer, pause: float, hold: float, search: Search) -> Bouts | HeldShapes:
    """What cuts frames into the kind of utterance that this model recognises."""
    if recognizer.task.per_frame:
        return Bouts(recognizer, pause, hold)
    if recognizer.metadata.calibration.held_shapes:
        return HeldShapes(recognizer, pause)
    return SignChain(recognizer, pause, hold, search)
