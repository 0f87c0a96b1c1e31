import json

import numpy as np
import pandas as pd
import pytest

from slr_tf import Recognizer
from slr_tf.__main__ import main
from slr_tf.evaluation.result import Evaluation
from slr_tf.export import evaluate
from tests.support import python


def test_the_data_itself_scores_as_its_records_do_without_tensorflow(glosser_model, sign_data, signs, tmp_path):
    script = "import sys, slr_tf.evaluate as e; assert not e.main(); assert 'tensorflow' not in sys.modules"
    files = ["--confusion", tmp_path / "confusion.csv", "--report", tmp_path / "report.html"]
    found = json.loads(python("-c", script, glosser_model, sign_data, "--json", *files).stdout)
    assert found | {"kind": ""} == evaluate(glosser_model, signs).to_json() | {"kind": ""}
    assert np.trace(pd.read_csv(tmp_path / "confusion.csv", index_col=0)) == found["top1"] * found["clips"]

    rows, model = signs.select("test"), Recognizer(glosser_model)
    ranked = [list(model.predict(clip).top(99)) for clip in signs.read(rows)]
    assert found["mrr"] == pytest.approx(np.mean([1 / (1 + at) for at in map(list.index, ranked, rows.label)]))


def test_data_with_no_split_is_scored_on_what_the_model_did_not_train_on(glosser_model, sign_data, tmp_path, capsys):
    index = pd.read_csv(sign_data / "train.csv")
    unmarked = index.drop(columns="split").assign(path=[sign_data / path for path in index.path])
    unmarked.assign(source_video="mine.mp4").to_csv(tmp_path / "all.csv", index=False)
    assert (
        main(["evaluate", str(glosser_model), str(tmp_path), "--json", "--predictions", str(tmp_path / "p.jsonl")]) == 0
    )
    found = json.loads(capsys.readouterr().out)
    assert (found["clips"], found["trained_on"]) == ((index.split != "train").sum(), 0)
    assert set(pd.read_json(tmp_path / "p.jsonl", lines=True).source_video) == {"mine.mp4"}


def test_scores_per_class_by_hand():
    table = pd.DataFrame({"truth": list("aaab"), "prediction": list("abcb")})
    result = Evaluation("model", "test", "", {}, table, [], ranks=[1, 2, np.inf, 1])
    expected = {"top10": 3 / 4, "mrr": 2.5 / 4, "per_class_accuracy": 2 / 3, "macro_f1": (1 / 2 + 2 / 3) / 2}
    assert result.class_metrics == pytest.approx(expected)
    assert result.confusion_matrix().to_numpy().tolist() == [[1, 1, 1], [0, 1, 0], [0, 0, 0]]
    assert result.to_json()["confusion"] == {"a": {"a": 1, "b": 1, "c": 1}, "b": {"b": 1}}
