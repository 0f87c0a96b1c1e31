"""Separating signs that run together, with a model that recognises one sign at a time."""

import math
from typing import NamedTuple

import numpy as np

from slr_tf.core.landmarks import Clip
from slr_tf.readers.checks import MAX_FRAMES
from slr_tf.runtime.bouts import MARGIN, SHORTEST, Bouts
from slr_tf.runtime.recognizer import Recognizer
from slr_tf.runtime.utterance import Utterance

# In seconds. Windows start and end on steps of this length, rounded up to whole frames.
_STEP = 0.155
# In seconds: the longest that a slow, repeated sign may last.
_LONGEST = 6.0
# In seconds. If the signer was seen at rest, no window ends sooner: a hand getting ready can look like a sign.
_FIRST_END = 0.75
# A window of more frames is thinned out.
_MOST_FRAMES = 100
# A window scores seconds ** _LENGTH_POWER * (the log-odds of its answer + _ODDS_OFFSET) - _SIGN_COST.
_LENGTH_POWER, _ODDS_OFFSET, _SIGN_COST = 0.8, 3.0, 1.5
# A bout is one sign unless a chain scores this much more.
_WHOLE_GAIN = 3.0
# Many signs repeat a movement. The same answer twice is two signs only if, taken as one, they lose this much log-odds.
_TWICE_LOSS = 2.0
_SUREST = 0.999


class Search(NamedTuple):
    """The `lengths` of the windows in steps, from short to long, and the seconds until a sign is settled."""

    lengths: tuple[int, ...]
    lag: float


LIVE = Search((4, 5, 6, 8, 11), 0.58)
THOROUGH = Search((4, 5, 6, 7, 8, 9, 11), 1.0)


class Window(NamedTuple):
    """The frames after the time `after` and up to `until`, with the model's answer for them."""

    after: float
    until: float
    log_odds: float
    score: float
    utterance: Utterance


class SignChain(Bouts):
    """Recognises windows of several lengths as a bout goes on, and answers with the best chain of them."""

    def __init__(self, recognizer: Recognizer, pause: float, hold: float, search: Search) -> None:
        super().__init__(recognizer, pause, hold)
        self._search = search
        self._last_answer: str | None = None  # since the hands were raised
        self._reset()

    def take(self, now: float, points: Clip) -> list[Utterance]:
        heard = super().take(now, points)
        if now - self._last_raised >= self._pause:
            self._last_answer = None
        return heard

    def _reset(self) -> None:
        self._marks: list[float] = []  # the ends of the latest steps
        self._windows: list[Window] = []  # those that may yet be settled on
        self._chain: list[Window] = []  # the best of those
        self._settled: Window | None = None  # the bout's last sign
        self._settled_score = 0.0
        self._whole: Window | None = None  # the bout so far, while it looks like one sign

    def _go_on(self, now: float) -> list[Utterance]:
        if len(self._frames) >= MAX_FRAMES:
            return self.finish()
        self._step(_STEP)
        while self._frames[0][0] < now - _LONGEST - self._hold - MARGIN and self._frames[0][0] <= self._marks[0]:
            self._frames.popleft()
        return self._settle(now - self._search.lag)

    def _conclude(self) -> list[Utterance]:
        now, points = self._frames[-1]
        heard = []
        if self._last_moved - self._start >= SHORTEST:
            self._step(0.0)
            if not self._whole:
                heard = self._settle(math.inf)
            elif not self._settled:
                heard, self._last_answer = [self._whole.utterance], self._whole.utterance.answer
        elif now - self._start >= self._hold and self._recognizer.metadata.calibration.glimpse_threshold < 1:
            # A hand that hardly moved is a sign only to a model that can read one from a single frame.
            prediction = self._recognizer.predict(points[None])
            if not prediction.doubt and prediction.label != self._last_answer:
                heard, self._last_answer = [Utterance(self._start, now, prediction)], prediction.label
        self._reset()
        return heard

    def _step(self, shortest: float) -> None:
        """Recognise the windows that end here, if the hands have moved on for longer than `shortest`."""
        self._marks = self._marks or [self._start - MARGIN]
        until = next(time for time, _ in reversed(self._frames) if time <= self._last_moved + MARGIN)
        if until - self._marks[-1] <= shortest:
            return
        time, points = self._frames[0]
        is_getting_ready = until - self._start < _FIRST_END and time < self._start and not np.isnan(points).all()
        for length in () if is_getting_ready else self._search.lengths:
            if length <= len(self._marks) and not (self._settled and self._marks[-length] < self._settled.until):
                self._windows.append(self._window(self._marks[-length], until))
        self._marks = [*self._marks, until][-self._search.lengths[-1] :]
        self._windows = [each for each in self._windows if each.score > 0]
        self._chain, self._whole = best_chain(self._windows), None

        if until - self._start <= _LONGEST:
            whole = self._window(self._start - MARGIN, until)
            total = self._settled_score + sum(each.score for each in self._chain)
            if (not total or whole.score + _WHOLE_GAIN > total) and (not self._settled or _agree(whole, self._settled)):
                self._whole = whole

    def _settle(self, before: float) -> list[Utterance]:
        """Give the chain's signs that ended before this time. While the bout looks like one sign, only that one."""
        heard = []
        while self._chain and (window := self._chain[0]).until <= before:
            if self._whole and (self._settled or window.utterance.prediction.doubt or not _agree(window, self._whole)):
                break
            self._chain.pop(0)
            self._windows = [each for each in self._windows if each.after >= window.until]
            if not self._goes_on_in(window):
                heard.append(window.utterance)
            self._settled, self._last_answer = window, window.utterance.answer
            self._settled_score += window.score
        return heard

    def _goes_on_in(self, window: Window) -> bool:
        """Whether a window holds the rest of the last sign."""
        if not (last := self._settled) or not _agree(last, window) or last.utterance.prediction.doubt:
            return False
        both = self._window(last.after, window.until)
        return _agree(both, last) and both.log_odds > min(last.log_odds, window.log_odds) - _TWICE_LOSS

    def _window(self, after: float, until: float) -> Window:
        frames = [(time, points) for time, points in self._frames if after < time <= until]
        thinned = frames[:: math.ceil(len(frames) / min(_MOST_FRAMES, self._capacity))]
        prediction = self._recognizer.predict(np.stack([points for _, points in thinned]))
        chance = min(max(prediction.probability, 1 - _SUREST), 0.5 if prediction.doubt else _SUREST)
        log_odds = math.log(chance / (1 - chance))
        score = (until - after) ** _LENGTH_POWER * (log_odds + _ODDS_OFFSET) - _SIGN_COST
        start = max(frames[0][0], self._start)
        return Window(
            after, until, log_odds, score, Utterance(start, max(start, min(until, self._last_moved)), prediction)
        )


def best_chain(windows: list[Window]) -> list[Window]:
    """Of windows in the order of their ends, those with the highest total score that do not overlap."""
    best: list[tuple[float, float, list[Window]]] = [(-math.inf, 0.0, [])]  # an end, and the best total up to there
    for window in windows:
        _, total, chain = next(each for each in reversed(best) if each[0] <= window.after)
        if total + window.score > best[-1][1]:
            best.append((window.until, total + window.score, [*chain, window]))
    return best[-1][2]


def _agree(first: Window, second: Window) -> bool:
    return first.utterance.answer == second.utterance.answer
