import tracemalloc

import numpy as np
import pytest
from benchmarks.streaming import RESTS, measure_stream

from slr_tf import InputError, Recognizer, Stream
from slr_tf.core.landmarks import HANDS, WRISTS
from slr_tf.runtime import bouts


@pytest.fixture
def clips(signs):
    return list(signs.read(signs.select("test")))


@pytest.mark.parametrize("rest", RESTS)
def test_signs_between_rests_are_found_once(glosser_model, signs, clips, rest):
    figures = measure_stream(Recognizer(glosser_model), clips, signs.select("test").label.tolist(), RESTS[rest])
    assert figures["found"] >= 0.7
    assert figures["false"] <= 0.1


def test_an_utterance_comes_soon_after_its_end_with_its_times(glosser_model, clips):
    nobody, clip = np.full((30, 543, 3), np.nan, np.float32), clips[0]
    stream, frame, heard = Stream(Recognizer(glosser_model), doubtful=True), np.empty((543, 3), np.float32), []
    for number, frame[:] in enumerate(np.nan_to_num(np.concatenate([nobody, clip, nobody]))):
        if utterance := stream.feed(frame, 100 + number / 30):
            heard.append((100 + number / 30, utterance))
    ((now, utterance),), end = heard, 101 + len(clip) / 30
    assert (utterance.start, utterance.end) == pytest.approx((101, end), abs=0.25)
    assert now - end < 0.35
    assert utterance.answer == Recognizer(glosser_model).predict(clip).label
    assert 0 < utterance.confidence <= 1
    with pytest.raises(InputError, match="time went back"):
        stream.feed(frame, 0)


def test_resting_gives_nothing_and_memory_stays_bounded(glosser_model, clips):
    stream, lowered = Stream(Recognizer(glosser_model), doubtful=True), clips[0].copy()
    lowered[:, HANDS + WRISTS, 1] += 1
    assert not any(map(stream.feed, np.concatenate([lowered, lowered])))
    tracemalloc.start()
    endless = sum(bool(stream.feed(frame)) for clip in clips * 5 for frame in clip)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert endless >= len(clips)
    assert peak < 500 * clips[0][0].nbytes


def test_endless_spelling_is_cut_at_the_limit(phrase_model, clips, monkeypatch):
    monkeypatch.setattr(bouts, "MAX_FRAMES", 100)
    stream = Stream(Recognizer(phrase_model), doubtful=True)
    assert sum(bool(stream.feed(frame)) for _ in range(500 // len(clips[0])) for frame in clips[0]) >= 4


def test_phrases_are_spelled_as_they_end(phrase_model, phrases):
    recognizer, clips = Recognizer(phrase_model), list(phrases.read(phrases.select("test")))
    stream, nobody = Stream(recognizer), np.full((15, 543, 3), np.nan, np.float32)
    heard = [each for clip in clips for each in map(stream.feed, np.concatenate([clip, nobody])) if each]
    assert len(heard) == pytest.approx(len(clips), abs=2)
    assert len({each.answer for each in heard} & {recognizer.predict(clip).text for clip in clips}) > len(clips) / 2
    assert all(0.2 < each.confidence <= 1 for each in heard)
