"""What a release stored opens whole, and gives the logits that it gave then. tools/write_fixtures.py wrote it."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import slr_tf
from slr_tf.core.landmarks import MODEL_POINTS
from slr_tf.export import evaluate
from tests.support import ROOT

RELEASED = ROOT / "tests/released"


def stored(pattern):
    paths = sorted(RELEASED.glob(f"*/{pattern}"))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.relative_to(RELEASED).as_posix())


def expected(path):
    """For each test clip: its landmarks if `path` holds records, and otherwise its logits."""
    with np.load(path.parents[1] / "expected.npz") as arrays:
        return [arrays[f"{path.parent.name}/{path.name}/{at}"] for at in range(3)]


def records_for(path, task):
    return slr_tf.Records(path.parents[1] / "records" / task.name)


def clips_of(records):
    rows = records.select("test")
    return [clip for _, clip in sorted(zip(rows.index, records.read(rows), strict=True))]


@stored("records/*")
def test_records_open(path):
    records = slr_tf.Records(path)
    assert records.table.split.value_counts().to_dict() == {"train": 6, "val": 3, "test": 3}
    for clip, landmarks in zip(clips_of(records), expected(path), strict=True):
        assert_array_equal(clip[:, MODEL_POINTS], landmarks)


@stored("runs/*")
def test_runs_give_their_logits(path):
    run = slr_tf.Run(path)
    model, records = run.model, records_for(path, run.model.task)
    assert (run.info.recipe, len(run.history), model.labels) == (path.name, 20, records.labels)
    for clip, logits in zip(clips_of(records), expected(path), strict=True):
        assert_allclose(model(model.preprocessor(clip))[0], logits, atol=1e-3)


@stored("runs/*[sl]er")
def test_runs_of_the_default_recipes_still_convert(path, tmp_path):
    recognizer = slr_tf.Recognizer(slr_tf.convert([path], tmp_path / "model.tflite", precision="float32").path)
    for clip, logits in zip(clips_of(records_for(path, recognizer.task)), expected(path), strict=True):
        assert_allclose(recognizer.predict(clip).logits, logits, atol=2e-3)


@stored("exports/*")
def test_exports_give_their_logits(path):
    recognizer = slr_tf.Recognizer(path)
    records = records_for(path, recognizer.task)
    # Processors round int8's inputs differently.
    is_int8 = any(member["precision"] == "int8" for member in recognizer.metadata.members)
    for clip, logits in zip(clips_of(records), expected(path), strict=True):
        assert_allclose(recognizer.predict(clip).logits, logits, atol=0.01 * np.abs(logits).max() if is_int8 else 1e-3)
    assert "unseen signers" in evaluate(path, records).kind


@stored("recipe.json")
def test_recipe_files_keep_their_settings(path):
    content, recipe = json.loads(path.read_text()), slr_tf.get_recipe(path)
    assert recipe.name == content["recipe"]
    assert content["settings"].items() <= recipe.values().items()
