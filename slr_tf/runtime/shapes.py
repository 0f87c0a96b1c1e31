"""Answering while a hand shape is held, with a model that was made from single frames."""

import math

from slr_tf.core.landmarks import Clip
from slr_tf.runtime.activity import Activity
from slr_tf.runtime.recognizer import Recognizer
from slr_tf.runtime.utterance import Utterance

# In seconds: the time between two looks, and how long all looks must agree. A hand passes through shapes more quickly.
_STEP, _HELD = 0.06, 0.35


class HeldShapes:
    """Gives a shape once, and again only after another shape or after the hands were lowered for `pause` seconds."""

    def __init__(self, recognizer: Recognizer, pause: float) -> None:
        self._recognizer, self._pause = recognizer, pause
        self._activity = Activity()
        self._last_raised = self._last_look = self._since = -math.inf
        # Each is a label and whether it is doubted.
        self._seen: tuple[str, bool] | None = None
        self._given: set[tuple[str, bool]] = set()

    def take(self, now: float, points: Clip) -> list[Utterance]:
        if not self._activity.feed(points)[0]:
            return self.finish() if now - self._last_raised >= self._pause else []
        self._last_raised = now
        if now - self._last_look < _STEP:
            return []
        self._last_look, prediction = now, self._recognizer.predict(points[None])
        if prediction.doubt == "no hands":
            return []
        if (seen := (prediction.label, bool(prediction.doubt))) != self._seen:
            self._seen, self._since = seen, now
        if now - self._since < _HELD or seen in self._given:
            return []
        # A doubt that comes and goes does not make a new shape.
        self._given = self._given | {seen} if prediction.doubt else {seen, (prediction.label, True)}
        return [Utterance(self._since, now, prediction)]

    def finish(self) -> list[Utterance]:
        self._seen, self._given = None, set()
        return []
