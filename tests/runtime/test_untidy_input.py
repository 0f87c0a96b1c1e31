"""Threads, damaged models and what cameras give, on a stored export so that nothing is trained."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ai_edge_litert.interpreter import SignatureRunner
from numpy.testing import assert_array_equal

from slr_tf import InputError, Recognizer, Stream
from tests.readers.support import LEFT, POSE, RIGHT, hands_result, only, pose_result, signed, wrist_relative
from tests.support import ROOT, random_clip

MODEL = ROOT / "tests/released/0.1.0/exports/glosser.tflite"


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer(MODEL)


def listen(recognizer, frames, times=None, **options):
    stream = Stream(recognizer, doubtful=True, **options)
    heard = [stream.feed(frame, None if times is None else times[at]) for at, frame in enumerate(frames)]
    return [each for each in (*heard, *iter(stream.flush, None)) if each]


def spans(utterances):
    return [(each.start, each.end) for each in utterances]


def test_four_threads_get_the_answers_of_one(recognizer):
    clips = [random_clip(seed) for seed in range(20)] * 20
    expected = [recognizer.predict(clip).logits for clip in clips]
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal([each.logits for each in pool.map(recognizer.predict, clips)], expected)


def test_damage_that_shows_in_the_first_run_names_the_model(monkeypatch):
    def fail(self, **inputs):
        raise RuntimeError("Node number 3 (RESHAPE) failed to prepare.")

    monkeypatch.setattr(SignatureRunner, "__call__", fail)
    with pytest.raises(InputError, match=r"glosser\.tflite: .*damaged.*RESHAPE"):
        Recognizer(MODEL).predict(signed())


@pytest.mark.parametrize("name", [b"serving_default", b"inputs", b"outputs", b"TFL3"])
def test_a_model_with_a_damaged_name_is_named(tmp_path, name):
    (tmp_path / "bad.tflite").write_bytes(MODEL.read_bytes().replace(name, b"\xff" * len(name)))
    with pytest.raises(InputError, match=r"bad\.tflite: .*damaged"):
        Recognizer(tmp_path / "bad.tflite").predict(signed())


def test_wrist_relative_hands_are_hands(recognizer):
    clip = wrist_relative(signed())
    for each in (clip, only(clip, RIGHT)):
        assert recognizer.predict(each).doubt != "no hands"
        (utterance,) = listen(recognizer, each)
        assert utterance.prediction.doubt != "no hands"
    assert recognizer.predict(np.nan_to_num(only(clip, POSE))).doubt == "no hands"


def test_a_pair_of_results_is_one_frame(recognizer):
    clip = only(signed(), LEFT, POSE, RIGHT)
    pairs = [(hands_result(Left=frame[LEFT], Right=frame[RIGHT]), pose_result(frame)) for frame in clip]
    (from_pairs,), (from_arrays,) = listen(recognizer, pairs), listen(recognizer, clip)
    assert_array_equal(from_pairs.prediction.logits, from_arrays.prediction.logits)


@pytest.mark.parametrize(
    ("step", "cause"), [(1000 / 30, "milliseconds"), (1, "milliseconds or frames"), (0.001, "webm"), (0, "webm")]
)
def test_times_that_are_not_seconds_are_refused_before_any_answer(recognizer, step, cause):
    stream, clip = Stream(recognizer, doubtful=True), signed()
    with pytest.raises(InputError, match=cause):
        for at, frame in enumerate(np.concatenate([clip[::8], clip[-1:], clip])):
            assert not stream.feed(frame, at * step)


def test_a_rate_of_1000_needs_times(recognizer):
    clip = signed()
    with pytest.raises(InputError, match=r"1000 fps.*\.webm"):
        listen(recognizer, clip, fps=1000)
    assert len(listen(recognizer, clip, np.arange(len(clip)) / 30, fps=1000)) == 1


def test_a_gap_in_the_frames_ends_an_utterance(recognizer):
    clip = signed()
    times = np.arange(len(clip)) / 30
    first, second = listen(recognizer, np.concatenate([clip, clip]), np.concatenate([times, times + 60]))
    assert first.end <= times[-1] < 60 <= second.start


def test_a_bystanders_hand_neither_starts_nor_prolongs_an_utterance(recognizer):
    clip = only(signed(), POSE, RIGHT)
    rest = only(clip, POSE)
    rest[:, POSE[15:17], 1] = 1.2
    alone = np.concatenate([rest, clip, rest, rest])
    watched = alone.copy()
    watched[:, LEFT] = np.tile(clip[:, RIGHT], (4, 1, 1)) + np.array([-0.4, -0.35, 0])
    assert len(expected := spans(listen(recognizer, alone))) == 1
    assert spans(listen(recognizer, watched)) == expected


@pytest.mark.parametrize("missing", [[0], [11], [11, 12], np.r_[:11], np.r_[:11, 23:33], np.r_[:13]], ids=str)
def test_part_of_a_pose_tells_lowered_hands(recognizer, missing):
    raised = signed()
    raised[:, POSE[missing]] = np.nan
    lowered = raised.copy()
    lowered[:, np.r_[LEFT, RIGHT, POSE[15:23]], 1] += 0.8
    assert len(listen(recognizer, raised)) == 1
    assert not listen(recognizer, lowered)


def test_a_letter_held_for_a_second_does_not_split_a_word():
    speller, clip = Recognizer(MODEL.with_name("speller.tflite")), signed()
    word = np.concatenate([clip, np.repeat(clip[-1:], 36, 0), clip[::-1]])
    assert len(listen(speller, word)) == 1
    assert len(listen(speller, word, hold=0.8)) == 2
