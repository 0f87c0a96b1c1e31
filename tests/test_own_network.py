"""A network from outside the package goes through the commands."""

import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from slr_tf import InputError, Recognizer, Run, get_recipe, load_model, register_recipe
from slr_tf.__main__ import main
from slr_tf.recipes import RECIPES
from slr_tf.training.progress import Progress
from tests.support import ROOT, python


@pytest.fixture
def own_file(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "nowhere")  # so that sys.path is put back
    yield shutil.copy(ROOT / "tests/graph_network.py", tmp_path / "my_graph.py")
    RECIPES.pop("graph", None)


def test_a_graph_network_is_tuned_trained_resumed_and_exported(signs, own_file, tmp_path, monkeypatch, capsys):
    def command(*words):
        return main([*map(str, words), "--import", str(own_file)])

    def interrupt(self, epoch, logs=None):
        if epoch == 3:
            raise KeyboardInterrupt

    assert command("tune", signs.path, "--out", tmp_path / "study", "--recipe", "graph", "--trials", 2) == 0
    recipe_file = tmp_path / "study/recipe.json"
    assert json.loads(recipe_file.read_text())["recipe"] == "graph"

    train = ["train", signs.path, "--recipe", recipe_file, "--set", "width=6", "--out"]
    assert command(*train, tmp_path / "unbroken") == 0
    with monkeypatch.context() as patch:
        patch.setattr(Progress, "on_epoch_begin", interrupt)
        assert command(*train, tmp_path / "run") == 130
    with monkeypatch.context() as patch:
        patch.setattr("my_graph.JOINTS", [0])
        assert command(*train, tmp_path / "run") == 1
    assert "differs in network, preprocessor" in capsys.readouterr().err
    assert command(*train, tmp_path / "run") == 0
    assert capsys.readouterr().err.startswith("Going on after epoch 3.")

    model, info = load_model(tmp_path / "run"), Run(tmp_path / "run").info
    assert (info.recipe, info.settings["width"]) == ("graph", 6)
    assert info.validation["top1"] > 0.7
    for found, expected in zip(model.get_weights(), Run(tmp_path / "unbroken").model.get_weights(), strict=True):
        assert_array_equal(found, expected)
    assert command("train", signs.path, "--init", tmp_path / "run", "--show-settings") == 0
    assert "width=6" in capsys.readouterr().out.split()

    # In a new process, where the file lies on the path, the run alone does not import it.
    convert = ["convert", str(tmp_path / "run"), "--out", str(tmp_path / "graph.tflite"), "--precision", "float32"]
    script = f"""
import sys
from slr_tf.__main__ import main
sys.path.append({str(tmp_path)!r})
assert main({convert}) == 1 and "my_graph" not in sys.modules
sys.exit(main({[*convert, "--import", "my_graph"]}))
"""
    assert "--import the code that registers it" in python("-c", script, cwd=ROOT).stderr
    clips, recognizer = list(signs.read(signs.select("test"))), Recognizer(tmp_path / "graph.tflite")
    assert_allclose(
        [recognizer.predict(clip).logits for clip in clips], np.array(list(model.clip_logits(clips))), atol=1e-3
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent.py", "No such file"), ("no_such_module", "No module named"), ("json.py", "another Python module")],
)
def test_code_that_cannot_be_imported_is_named(signs, own_file, name, cause, monkeypatch, capsys):
    monkeypatch.chdir(own_file.parent)
    own_file.rename("json.py")
    assert main(["train", signs.path, "--show-settings", "--import", name]) == 1
    error = capsys.readouterr().err
    assert error.startswith(f"error: {name}: ")
    assert cause in error


def test_a_built_in_recipe_cannot_be_replaced():
    with pytest.raises(InputError, match="bert is a built-in recipe"):
        register_recipe(get_recipe("bert", epochs=1))
