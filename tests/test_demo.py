from functools import partial

import pytest

from slr_tf import Recognizer, demo
from slr_tf.datasets import synthetic

SMALL = {"signs": {"signs": 3, "repeats": 1}, "phrases": {"alphabet": "ab", "signers": 5, "phrases": 4}}


@pytest.mark.parametrize("task", SMALL)
def test_the_demo_runs_the_whole_job(task, tmp_path, monkeypatch, capsys):
    """On less data and with a smaller network than it really uses."""
    monkeypatch.setattr(synthetic, f"write_{task}", partial(getattr(synthetic, f"write_{task}"), **SMALL[task]))
    small = {"epochs": 1, "num_layers": 1, "hidden_dim": 16, "augment": False, "optimizer": "adamw"}
    monkeypatch.setitem(demo._SETTINGS, task, demo._SETTINGS[task] | small)
    arguments = ["--task", task, "--out", str(tmp_path)]
    assert demo.main(arguments) == 0
    assert Recognizer(tmp_path / "model.tflite").task.name == task
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("is recognised as", "on synthetic data", "unseen signers", "ms per clip"))
    assert demo.main(arguments) != 0
    assert "not empty" in capsys.readouterr().err
