"""Where a stream cuts, with stand-ins for models that read the truth from a face point of each frame."""

from collections import Counter
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest

from slr_tf import Stream
from slr_tf.runtime.chain import Window, best_chain
from slr_tf.runtime.transcript import transcribe_frames
from slr_tf.tasks import Signs
from slr_tf.tasks.task import Calibration
from tests.readers.support import LEFT, RIGHT, signed

SIGNS = Signs(tuple("abcde"))
POSTURE = signed()[10]


class Reader:
    """Sure of a window as far as one whole sign fills it. With `held`, a single frame is a whole sign."""

    task = SIGNS

    def __init__(self, frames=None, held=False, held_shapes=False):
        calibration = SimpleNamespace(glimpse_threshold=0.0 if held else 1.0, held_shapes=held_shapes)
        self.metadata, self.held, self.lengths = SimpleNamespace(frames=frames, calibration=calibration), held, []

    def predict(self, clip):
        self.lengths.append(len(clip))
        marks = np.nan_to_num(clip[:, 0], nan=-1)
        (label, number), count = (
            Counter(map(tuple, marks[marks[:, 0] > 0, :2])).most_common(1)[0]
            if (marks[:, 0] > 0).any()
            else ((1, 0), 0)
        )
        shown = np.ptp(marks[marks[:, 1] == number, 2]) if count else 0
        fit = count / len(clip) * (1 if self.held else shown)
        return SIGNS.from_logits(10 * fit * np.eye(5, dtype=np.float32)[int(label) - 1], Calibration(1.2, 0.9))


def run_of(signs, seconds=1.0, fps=30, moves=True, gap=0.15):
    """Each frame's first point holds its sign, which one of the run that is, and how far it has come."""
    marks = []
    for number, sign in enumerate(signs, 1):
        marks += [(SIGNS.indices[sign] + 1, number / 100, at) for at in np.linspace(0, 1, round(seconds * fps))]
        marks += [(np.nan,) * 3] * round(gap * fps)
    clip = np.repeat(POSTURE[None], len(marks), 0)
    clip[:, 0] = marks
    turn = 9 * np.arange(len(clip)) / fps
    clip[:, RIGHT, :2] += moves * 0.04 * np.stack([np.sin(turn), np.cos(turn)], -1)[:, None]
    return clip


def rest(seconds, fps=30):
    clip = np.repeat(POSTURE[None], round(seconds * fps), 0)
    clip[:, np.r_[: LEFT[-1] + 1, RIGHT, 504:506]] = np.nan
    return clip


def listen(model, clip, fps=30):
    """Each utterance with the time at which it came."""
    stream = Stream(model, fps)
    heard = [(each, at / fps) for at, each in enumerate(map(stream.feed, clip)) if each]
    return heard + [(each, len(clip) / fps) for each in iter(stream.flush, None)]


def text(heard):
    return "".join(each.answer for each, _ in heard)


@pytest.mark.parametrize(("fps", "frames"), [(12, None), (25, None), (30, 24), (60, None)])
@pytest.mark.parametrize("seconds", [0.7, 1.0, 1.5])
def test_signs_that_run_together_come_once_each_within_a_second(fps, frames, seconds):
    model = Reader(frames)
    heard = listen(model, np.concatenate([run_of("abbcad", seconds, fps), rest(1, fps)]), fps)
    assert text(heard) == "abbcad"
    period = (round(seconds * fps) + round(0.15 * fps)) / fps
    for number, (utterance, came) in enumerate(heard):
        assert (utterance.start, utterance.end) == pytest.approx((number * period, number * period + seconds), abs=0.5)
        assert came < number * period + seconds + 1
    assert all(first.end <= second.start for (first, _), (second, _) in combinations(heard, 2))
    assert max(model.lengths) <= (frames or 100)


@pytest.mark.parametrize("seconds", [0.4, 2.5, 4.0])
def test_a_quick_or_slow_sign_between_rests_is_one_sign(seconds):
    assert text(listen(Reader(), np.concatenate([run_of("c", seconds, gap=0), rest(0.5)] * 2))) == "cc"


def test_resting_and_fidgeting_give_nothing():
    fidgets = run_of("a", 8)
    fidgets[:, 0] = np.nan
    assert not listen(Reader(), np.concatenate([rest(1), fidgets, run_of("a", 3, moves=False), rest(1)]))


def test_the_model_is_asked_about_once_a_frame():
    model, clip = Reader(), run_of("abcde" * 4)
    listen(model, clip)
    assert len(model.lengths) < 1.1 * len(clip)


def test_a_transcript_spans_no_gap_in_the_frames():
    clip = run_of("ab")
    frames = [(start + at / 30, frame) for start in (0, 600) for at, frame in enumerate(clip)]
    heard = list(transcribe_frames(Reader(), frames))
    assert [(each.answer, round(each.start)) for each in heard] == [("a", 0), ("b", 1), ("a", 600), ("b", 601)]


@pytest.mark.parametrize("held_shapes", [True, False])
def test_a_hold_of_four_seconds_gives_one_answer_while_it_lasts(held_shapes):
    hold = run_of("c", 4, moves=False, gap=0)
    hold[:, RIGHT, 0] += np.linspace(0, 0.03, len(hold))[:, None]  # nobody holds perfectly still
    hold[60:63, RIGHT] = np.nan
    heard = listen(Reader(held=True, held_shapes=held_shapes), np.concatenate([hold, rest(0.5), hold]))
    assert text(heard) == "cc"
    assert heard[0][1] < 1.5


def test_held_shapes_follow_each_other_and_passing_ones_are_skipped():
    shapes = [
        run_of(sign, seconds, moves=False, gap=0)
        for sign, seconds in zip("aebea", [0.6, 0.2, 2, 0.2, 0.5], strict=True)
    ]
    assert text(listen(Reader(held=True, held_shapes=True), np.concatenate(shapes))) == "aba"


@pytest.mark.parametrize("seed", range(20))
def test_the_best_chain_is_the_best_of_all_that_do_not_overlap(seed):
    rng = np.random.default_rng(seed)
    windows = [
        Window(end - rng.integers(1, 5), end, 0, rng.normal(0.5), None) for end in sorted(rng.integers(9, size=9))
    ]
    chains = (chain for count in range(10) for chain in combinations(windows, count))
    apart = (chain for chain in chains if all(a.until <= b.after for a, b in combinations(chain, 2)))
    assert best_chain(windows) == list(max(apart, key=lambda chain: sum(each.score for each in chain)))
