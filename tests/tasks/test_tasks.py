import json
import zipfile
from collections import Counter
from functools import cache
from itertools import groupby, product

import numpy as np
import pytest

from slr_tf import InputError
from slr_tf.tasks import PhrasePrediction, Phrases, Signs
from slr_tf.tasks.clip_set import ClipSet
from slr_tf.tasks.metadata import Metadata
from slr_tf.tasks.task import Calibration
from tests.support import ROOT

AB = Phrases(("a", "b"))


def logits_of(path):
    return np.eye(3, dtype=np.float32)[["ab-".index(symbol) for symbol in path]] * 9


@cache
def edits(first, second):
    if not first or not second:
        return len(first + second)
    return min(
        edits(first[1:], second) + 1,
        edits(first, second[1:]) + 1,
        edits(first[1:], second[1:]) + (first[0] != second[0]),
    )


@pytest.mark.parametrize(("path", "text"), [("a-a", "aa"), ("aa", "a"), ("---", ""), ("--b", "b"), ("", "")])
def test_decoding(path, text):
    assert AB.from_logits(logits_of(path)).text == text
    assert AB.search(logits_of(path), 4).text == text


def test_score_sums_edits_and_characters_over_all_clips():
    rng = np.random.default_rng(0)
    guesses, truths = (["".join(rng.choice(list("ab "), rng.integers(low, 8))) for _ in range(50)] for low in (0, 1))
    expected = 1 - sum(map(edits, guesses, truths)) / len("".join(truths))
    assert AB.measure([PhrasePrediction(guess, None) for guess in guesses], truths)["score"] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(10))
def test_a_wide_beam_finds_the_likeliest_text(seed):
    probabilities = np.random.default_rng(seed).dirichlet([2, 2, 2], 6)
    totals = Counter()
    for path in product(range(3), repeat=6):
        totals["".join("ab"[index] for index, _ in groupby(path) if index < 2)] += probabilities[range(6), path].prod()
    assert AB.search(np.log(probabilities).astype(np.float32), 200).text == totals.most_common(1)[0][0]


def test_a_double_letter_needs_a_frame_between():
    assert [AB.frames_needed(text) for text in ("ab", "aa", "aaab")] == [2, 3, 6]


def test_top1_and_top5():
    task = Signs(tuple("gfedcba"))
    prediction = task.from_logits(np.arange(7, dtype=np.float32))
    assert list(prediction.top(2)) == ["a", "b"]
    assert sum(prediction.top(7).values()) == pytest.approx(1)
    assert task.measure([prediction] * 4, ["a", "e", "f", "unknown"]) == {"top1": 0.25, "top5": 0.5}


def test_metadata_keeps_labels_as_they_are(tmp_path):
    path, metadata = tmp_path / "model.tflite", Metadata(Signs(("NA", "007", "नमस्ते")), Calibration(0.5, 0.7), frames=9)
    path.write_bytes(b"model")
    with pytest.raises(InputError, match=r"not a \.tflite model exported by slr_tf"):
        Metadata.read(path)
    path.write_bytes((ROOT / "tests/released/0.1.0/exports/glosser.tflite").read_bytes())
    metadata.append_to(path)
    assert Metadata.read(path) == metadata
    assert zipfile.ZipFile(path).read("labels.txt").decode() == "NA\n007\nनमस्ते\n"


def test_a_newer_format_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.tflite", "w") as archive:
        archive.writestr("slr_tf.json", json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match=r"model\.tflite: its format version is 99"):
        Metadata.read(tmp_path / "model.tflite")


@pytest.mark.parametrize("count", [0, 1, 300, 100_000])
def test_a_clip_set_knows_its_clips_from_others_in_four_bytes_each(count):
    fingerprints = np.random.default_rng(count).integers(-(2**63), 2**63, count + 100_000)
    clips = ClipSet.of(frozenset(fingerprints[:count].tolist()))
    assert np.flatnonzero(clips.contains(fingerprints)).tolist() == list(range(count))
    assert sum(map(len, clips.parts)) == 4 * count
