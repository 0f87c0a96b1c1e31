import numpy as np
import pytest
from benchmarks.untidy import CAMERAS, replaced

from slr_tf import InputError, Recognizer
from slr_tf.core.landmarks import HANDS, POSE
from slr_tf.datasets.synthetic.signer import Signer
from slr_tf.export import evaluate
from tests.support import random_clip


@pytest.mark.parametrize(
    ("clip", "cause"),
    [
        (np.ones((5, 75, 3)), r"\[5, 75, 3\] does not tell"),
        (random_clip(0) * 640, "like pixels"),
        (np.full((2, 543, 3), np.inf), "infinite"),
        (np.broadcast_to(np.float32(0), (5001, 543, 3)), "past the limit"),
    ],
)
def test_a_bad_clip_is_refused(sign_model, clip, cause):
    with pytest.raises(InputError, match=cause):
        Recognizer(sign_model).predict(clip)


def test_zeros_are_missing_points(sign_model):
    recognizer, clip = Recognizer(sign_model), random_clip(0, 20)
    np.testing.assert_array_equal(
        recognizer.predict(np.nan_to_num(clip).tolist()).logits, recognizer.predict(clip).logits
    )


def test_the_default_model_answers_alike_on_other_cameras_and_doubts_other_signs(glosser_model, signs):
    recognizer, rows = Recognizer(glosser_model), signs.select("test")
    for name, change in CAMERAS.items():
        labels = [recognizer.predict(change(clip)).label for clip in signs.read(rows)]
        assert (rows.label == labels).mean() > (0.5 if name == "no pose" else 0.8), name
    rng = np.random.default_rng(0)
    others = [recognizer.predict(Signer.number(8).sign(f"other_{number}", rng)).doubt for number in range(30)]
    known = [recognizer.predict(clip).doubt for clip in signs.read(rows)]
    assert others.count(None) / len(others) < 0.5 < known.count(None) / len(known)
    assert (
        recognizer.predict(np.zeros((0, 543, 3))).doubt == recognizer.predict(np.zeros((3, 543, 3))).doubt == "no hands"
    )


def test_a_bystander_alone_is_no_hand_and_a_wrist_at_zero_is_one(glosser_model, signs):
    recognizer, clip = Recognizer(glosser_model), next(signs.read(signs.select("test")))
    assert recognizer.predict(replaced(clip, HANDS, clip[:, HANDS] + np.float32([1.5, 0, 0]))).doubt == "no hands"
    relative = replaced(CAMERAS["hands measured from their wrists"](clip), POSE, np.nan)
    assert recognizer.predict(relative).hand_seen


def test_few_glimpses_are_wrong_and_undoubted(glosser_model, signs):
    recognizer, rows = Recognizer(glosser_model), signs.select("test")
    assert recognizer.metadata.calibration.glimpse_threshold > 0
    answers = [
        (recognizer.predict(clip[at : at + 1]), truth)
        for clip, truth in zip(signs.read(rows), rows.label, strict=True)
        for at in range(len(clip))
    ]
    assert np.mean([answer.label != truth for answer, truth in answers]) > 0.1
    assert np.mean([answer.label != truth and not answer.doubt for answer, truth in answers]) <= 0.03


def test_a_truncated_model_is_named(sign_model, tmp_path):
    (tmp_path / "half.tflite").write_bytes(sign_model.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"half\.tflite: .*truncated"):
        Recognizer(tmp_path / "half.tflite")


def test_the_end_of_a_long_clip_is_read(phrase_model, phrases):
    rows = phrases.select("train")
    clips = list(phrases.read(rows[rows.signer == "0"]))
    prediction = Recognizer(phrase_model).predict(np.concatenate(clips))
    assert len(prediction.logits) == (sum(map(len, clips)) + 1) // 2 > 384
    ending = phrases.task.from_logits(prediction.logits[384:]).text
    assert len(ending) > 10
    assert prediction.text.endswith(ending)


def test_beam_search_is_for_phrases(phrase_model, phrases, sign_model):
    greedy, searched = (evaluate(phrase_model, phrases, beam_width=width).metrics["score"] for width in (1, 8))
    assert searched > greedy - 0.05
    with pytest.raises(InputError, match="beam search is for fingerspelling"):
        Recognizer(sign_model, beam_width=8)
