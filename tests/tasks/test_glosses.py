"""Sentences, from an index to an exported file."""

import json
from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import slr_tf
from slr_tf import demo
from slr_tf.__main__ import main
from slr_tf.core.landmarks import POSE
from slr_tf.datasets import synthetic
from slr_tf.datasets.index import read_index
from slr_tf.datasets.synthetic.signer import Signer
from slr_tf.evaluation.report import write_report
from slr_tf.export import evaluate
from slr_tf.features import SentenceFeatures
from slr_tf.models import LandmarkModel, Sentencer
from slr_tf.models.network import path_in
from slr_tf.recipes import default_recipe
from slr_tf.tasks import Glosses
from tests.support import ROOT, awkward_clips

SMALL = {"num_layers": 2, "hidden_dim": 32, "intermediate_dim": 64}


def sentence(*names, signer=0):
    return Signer.number(signer).sentence([f"synthetic_0{name}" for name in names], np.random.default_rng(0))


def test_padding_changes_no_logit():
    clips = [sentence(0, 1, 2), sentence(1, signer=2), sentence(2, 0)[:-1], sentence(0)[:1]]
    clips[1][:, POSE[:11]] = np.nan
    model = LandmarkModel(Sentencer(4, **SMALL), SentenceFeatures(), Glosses(("a", "b", "c")))
    for clip, logits in zip(clips, model.clip_logits(clips), strict=True):
        assert len(logits) == model.logit_frames(np.array(len(clip)))
        assert_allclose(logits, model.predict(clip), atol=2e-3)


@pytest.fixture(scope="module")
def job(once):
    """The folder of a small demo, which has learned three signs."""

    def run_demo(folder):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                synthetic, "write_glosses", partial(synthetic.write_glosses, signs=3, signers=5, sentences=16)
            )
            quick = {"epochs": 14, "num_towers": 1, "augment": False, "optimizer": "adamw", "learning_rate": 0.01}
            quick["batch_size"] = 8
            patch.setitem(demo._SETTINGS, "glosses", demo._SETTINGS["glosses"] | SMALL | quick)
            assert demo.main(["--task", "glosses", "--out", str(folder)]) == 0

    return once("glosses_demo", run_demo)


def test_evaluate_gives_the_word_error_rate_and_aligns_words(job, tmp_path, capsys):
    model, records, report = job / "model.tflite", slr_tf.Records(job / "records"), tmp_path / "report.html"
    capsys.readouterr()
    assert main(["evaluate", str(model), str(records.path), "--json"]) == 0
    rows = records.select("test")
    answers = [slr_tf.Recognizer(model).predict(clip).text.split() for clip in records.read(rows)]
    errors = sum(map(edits, answers, rows.label.str.split()))
    wer = json.loads(capsys.readouterr().out)["wer"]
    assert wer == pytest.approx(errors / rows.label.str.split().map(len).sum(), abs=1e-4)
    assert wer < 0.35

    evaluation = evaluate(model, records)
    wrong = evaluation.table.assign(truth="<b> synthetic_01", prediction="synthetic_01")
    write_report(replace(evaluation, table=wrong), records, report)
    assert "word error rate" in report.read_text()
    assert '<span class="letter wrong"><bdi>&lt;b&gt;</bdi><br>' in report.read_text()


def edits(first, second):
    row = list(range(len(second) + 1))
    for number, word in enumerate(first, 1):
        above, row = row, [number]
        for at, other in enumerate(second):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[-1] + 1))
    return row[-1]


def test_the_file_takes_any_clip_and_a_stream_gives_whole_sentences(job):
    recognizer, nobody = slr_tf.Recognizer(job / "model.tflite"), np.full((20, 543, 3), np.nan, np.float32)
    assert all(np.isfinite(recognizer.predict(clip).logits).all() for clip in awkward_clips())
    assert recognizer.predict(nobody[:0]).doubt == "no words"
    clips, stream = [sentence(0, 1, 2), sentence(2, 0)], slr_tf.Stream(recognizer)
    heard = [each.answer for clip in clips for each in map(stream.feed, np.concatenate([clip, nobody])) if each]
    assert heard == [recognizer.predict(clip).text for clip in clips]


def test_a_run_of_isolated_signs_gives_every_tower_its_start(job):
    records, start = slr_tf.Records(job / "records"), ROOT / "tests/released/0.1.0/runs/glosser"
    recipe = slr_tf.get_recipe(default_recipe(records.task, start), init=str(start)).sized_for(records)
    network, source = recipe.build_model(records).network, slr_tf.load_model(start).network
    for tower, old in zip(network.towers, source.towers, strict=True):
        weights, old_weights = ({path_in(each, weight): weight for weight in each.weights} for each in (tower, old))
        for path in (path for path in weights if "classifier" not in path):
            assert_allclose(weights[path], old_weights[path])


def read_labels(folder, column, labels):
    pd.DataFrame({"path": [f"{at}.npy" for at in range(len(labels))], column: labels}).to_csv(folder / "train.csv")
    return read_index(folder).task


def test_sentences_in_a_gloss_column_do_not_silently_become_signs(tmp_path, caplog):
    sentences = [" ".join(words) for words in permutations(["BOOK", "GO", "WANT", "NOW", "IX-1"], 3)]
    assert read_labels(tmp_path, "Glosses", sentences) == Glosses(("BOOK", "GO", "IX-1", "NOW", "WANT"))
    with pytest.raises(slr_tf.InputError, match=r"look like sentences.*column named glosses"):
        read_labels(tmp_path, "gloss", sentences)
    assert "look like sentences" not in caplog.text
    assert len(read_labels(tmp_path, "gloss", ["I WANT BOOK", "YOU GO HOME NOW"]).labels) == 2
    assert "look like sentences" in caplog.text


@pytest.mark.parametrize(
    "signs", [["thank you", "good morning"], ["I love you", "yes", "no"], ["number 1", "number 2"]]
)
def test_signs_of_several_words_stay_signs(tmp_path, caplog, signs):
    assert read_labels(tmp_path, "gloss", signs).labels == tuple(sorted(signs))
    assert "sentences" not in caplog.text
