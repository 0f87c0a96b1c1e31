import numpy as np
import pytest

import slr_tf
from slr_tf.__main__ import main
from slr_tf.core.encoder_files import ENCODER_MODEL, ENCODER_WEIGHTS
from slr_tf.core.landmarks import HANDS
from slr_tf.datasets.synthetic.signer import Signer
from slr_tf.runtime.known_signs import stack_examples
from tests.support import ROOT, awkward_clips, python

SIGNS = ["rain", "tree", "house", "bread"]


def take(sign, signer):
    return Signer.number(signer).sign(sign, np.random.default_rng(signer))


def write(folder, signs, signers):
    for sign in signs:
        (folder / sign).mkdir(parents=True, exist_ok=True)
        for signer in signers:
            np.save(folder / sign / f"{signer}.npy", take(sign, signer))
    return folder


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    return slr_tf.teach(write(folder / "data", SIGNS, range(3)), folder / "model.tflite")


def test_the_encoder_is_small():
    assert ENCODER_MODEL.stat().st_size + ENCODER_WEIGHTS.stat().st_size < 3e6


def test_one_example_is_enough_and_needs_no_tensorflow(tmp_path):
    data, out = write(tmp_path / "data", SIGNS, [0]), tmp_path / "model.tflite"
    code = "import sys; from slr_tf.__main__ import main; assert main() == 0 and 'tensorflow' not in sys.modules"
    assert "4 signs, taught from 4 clips" in python("-c", code, "teach", data, "--out", out).stdout
    model = slr_tf.Recognizer(out)
    assert [model.predict(take(sign, 7)).label for sign in SIGNS] == SIGNS


def test_the_file_computes_what_numpy_does(lesson):
    model, encoder = slr_tf.Recognizer(lesson.path), slr_tf.Recognizer(ENCODER_MODEL)
    assert (lesson.accuracy, lesson.confusions, lesson.labels) == (1, {}, tuple(sorted(SIGNS)))
    calibration, doubts = model.metadata.calibration, set()
    examples = np.array([[encoder.embed(take(sign, signer)) for signer in range(3)] for sign in model.labels])
    centres = examples.sum(1) / np.linalg.norm(examples.sum(1), axis=1, keepdims=True)
    clips = [take(sign, 5) for sign in (*SIGNS, *"abcdefghijkl")]
    for clip in [*clips, clips[0][9:10], *awkward_clips()]:
        found, embedding = model.outputs(clip), encoder.embed(clip)
        assert np.linalg.norm(embedding) == pytest.approx(1, abs=1e-4)
        similarities = ((examples @ embedding).max(1) + centres @ embedding) / 2
        np.testing.assert_allclose(found["similarities"], similarities, atol=1e-3)
        chances = np.exp(found["outputs"]) / np.exp(found["outputs"]).sum()
        np.testing.assert_allclose(found["probabilities"], chances, atol=1e-5)
        reasons = {
            "no hands": found["hand_frames"] == 0,
            "too few frames": found["hand_frames"] <= 3 and chances.max() <= calibration.glimpse_threshold,
            "not a known sign": similarities.max() < max(model.metadata.min_similarity, found["non_sign"]),
            "low probability": chances.max() < calibration.threshold,
        }
        expected = next((reason for reason, holds in reasons.items() if holds), None)
        assert model.predict(clip).doubt == expected
        doubts.add(expected)
    assert doubts >= {None, "no hands", "not a known sign"}


def test_most_other_signs_are_doubted_and_its_own_are_not(lesson):
    model = slr_tf.Recognizer(lesson.path)
    assert np.mean([model.predict(take(sign, signer)).doubt is None for sign in SIGNS for signer in range(5, 9)]) > 0.9
    assert np.mean([model.predict(take(f"other {number}", 5)).doubt is not None for number in range(40)]) > 0.6


def test_a_base_keeps_its_signs_and_their_places_however_often_it_is_extended(lesson, tmp_path):
    out = tmp_path / "model.tflite"
    slr_tf.teach(write(tmp_path / "one", ["apple"], range(2)), out, base=lesson.path)
    again = slr_tf.teach(write(tmp_path / "two", ["zebra", "rain"], [4]), out, base=out)
    assert again.labels == (*lesson.labels, "apple", "zebra")
    model = slr_tf.Recognizer(out)
    assert [model.predict(take(sign, 8)).label for sign in again.labels] == list(again.labels)
    assert len(model.metadata.trained_clips) == 12 + 2 + 2
    assert out.stat().st_size < 1.05 * lesson.path.stat().st_size
    with pytest.raises(slr_tf.InputError, match="'Rain', and the base has 'rain'"):
        slr_tf.teach(write(tmp_path / "three", ["Rain"], [0]), out, base=out)


def test_a_trained_base_still_ranks_its_own_signs_with_its_classifier(glosser_model, signs, tmp_path):
    out, trained = tmp_path / "model.tflite", slr_tf.Recognizer(glosser_model)
    slr_tf.teach(write(tmp_path / "one", ["apple"], range(3)), out, base=glosser_model)
    slr_tf.teach(write(tmp_path / "two", ["zebra"], range(3)), out, base=out)
    model = slr_tf.Recognizer(out)
    assert model.labels == (*trained.labels, "apple", "zebra")
    assert [model.predict(take(sign, 8)).label for sign in ("apple", "zebra")] == ["apple", "zebra"]
    for clip in signs.read(signs.select("val")):
        before, after = trained.predict(clip), model.predict(clip)
        assert after.label == before.label
        scaled = before.logits / trained.metadata.calibration.temperature
        np.testing.assert_allclose(after.logits[:4] - after.logits[:4].max(), scaled - scaled.max(), atol=1e-3)


def test_a_class_can_stand_for_things_to_ignore(tmp_path):
    data = write(tmp_path / "data", SIGNS[:2], range(2))
    (data / "idle").mkdir()
    for other in SIGNS[2:]:
        np.save(data / "idle" / f"{other}.npy", take(other, 0))
    model = slr_tf.Recognizer(slr_tf.teach(data, tmp_path / "model.tflite", ignore=["idle"]).path)
    assert [model.predict(take(sign, 0)).doubt for sign in SIGNS] == [None, None, *["not a known sign"] * 2]
    with pytest.raises(slr_tf.InputError, match="no sign 'rest' to ignore"):
        slr_tf.teach(data, tmp_path / "model.tflite", ignore=["rest"])


def test_marked_clips_are_not_taught_and_confusions_are_named(tmp_path):
    write(tmp_path / "data/train", SIGNS[:2], range(3))
    write(tmp_path / "data/test", SIGNS[:3], [5])
    np.save(tmp_path / "data/train/tree/misfiled.npy", take("rain", 4))
    lesson = slr_tf.teach(tmp_path / "data", tmp_path / "model.tflite")
    assert (lesson.labels, lesson.clips, lesson.unused) == (("rain", "tree"), 7, 3)
    assert "'tree' was taken for 'rain'" in str(lesson)


def test_single_frames_teach_held_shapes(tmp_path):
    def shape(letter, signer):
        return Signer.number(signer).spell(letter, np.random.default_rng(0))[2:3]

    for letter in "abc":
        (tmp_path / "data" / letter).mkdir(parents=True)
        np.save(tmp_path / "data" / letter / "0.npy", shape(letter, 0))
    model = slr_tf.Recognizer(slr_tf.teach(tmp_path / "data", tmp_path / "model.tflite").path)
    assert model.metadata.calibration.held_shapes
    assert [(str(found := model.predict(shape(letter, 1))), found.doubt) for letter in "abc"] == [
        (letter, None) for letter in "abc"
    ]


def test_bad_input_is_named_and_nothing_is_written(tmp_path, phrase_data, capsys):
    data, out = write(tmp_path / "data", SIGNS[:2], [0]), tmp_path / "model.tflite"
    (clip := take("rain", 1))[:, HANDS] = np.nan
    np.save(data / "rain/away.npy", clip)
    for sign in "ab":
        (tmp_path / "empty" / sign).mkdir(parents=True)
        np.save(tmp_path / "empty" / sign / "0.npy", clip)
    released = next((ROOT / "tests/released/0.1.0").rglob("glosser*.tflite"))
    for words, cause in (
        ([tmp_path / "empty"], "no clip shows a hand"),
        ([phrase_data], "only isolated signs can be taught"),
        ([data, "--base", released], "no embedding"),
    ):
        assert main(["teach", *map(str, words), "--out", str(out)]) == 1
        assert cause in capsys.readouterr().err
        assert not out.exists()
    assert main(["teach", str(data), "--out", str(out)]) == 0
    printed = capsys.readouterr()
    assert "from 2 clips" in printed.out and "rain/away.npy" in printed.err
    with pytest.raises(slr_tf.InputError, match="knows no signs"):
        slr_tf.Recognizer(ENCODER_MODEL).predict(clip)


def test_many_examples_are_summarised_by_their_variants():
    rng = np.random.default_rng(0)
    variants = np.eye(8, dtype=np.float32)[:2]
    many = (np.repeat(variants, 50, 0) + rng.normal(0, 0.01, (100, 8))).astype(np.float32)
    stacked = stack_examples([many, variants[:1], variants[:0]], max_rows=6)
    assert stacked.shape == (3, 2, 8)
    np.testing.assert_allclose(sorted(map(tuple, stacked[0]), reverse=True), variants, atol=0.01)
    assert (stacked[1] == variants[0]).all() and not stacked[2].any()
