"""Recognising a whole recording, for which nobody waits frame by frame."""

import math
from collections.abc import Iterable, Iterator

from slr_tf.core.landmarks import Clip
from slr_tf.runtime.chain import THOROUGH
from slr_tf.runtime.clock import LONGEST_STEP
from slr_tf.runtime.recognizer import Recognizer
from slr_tf.runtime.stream import PAUSE, cutter_for
from slr_tf.runtime.utterance import Utterance


def transcribe_frames(
    recognizer: Recognizer, frames: Iterable[tuple[float, Clip]], doubtful: bool = False
) -> Iterator[Utterance]:
    """As a `Stream` does, but with more windows, and with the following signs in view before it settles on one.

    Args:
        recognizer: The model.
        frames: Each frame's time in seconds and its landmarks [543, 3], NaN where a point is missing.
        doubtful: Also give the utterances that the model doubts.
    """

    def utterances() -> Iterator[Utterance]:
        cutter, before = cutter_for(recognizer, PAUSE, recognizer.task.stream_hold, THOROUGH), math.inf
        for now, points in frames:
            if now - before >= LONGEST_STEP:
                yield from cutter.finish()
            yield from cutter.take(before := now, points)
        yield from cutter.finish()

    return (each for each in utterances() if doubtful or not each.prediction.doubt)
