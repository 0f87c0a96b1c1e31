import os
import shutil
import subprocess
import sys
import time
from functools import partial

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from slr_tf import InputError, Records, Run, convert, load_model, train_run, write_records
from slr_tf.__main__ import main
from slr_tf.core.files import LOCK_NAME
from slr_tf.export import evaluate
from slr_tf.features import MotionFeatures
from slr_tf.recipes import default_recipe
from tests.support import QUICK, TINY, set_arguments, tiny
from tests.training.support import Poison


def test_the_conformer_learns_a_few_phrases(phrases):
    """Its raw coordinates need far more steps than a test has to learn a whole set."""
    shorter = partial(MotionFeatures, 64)
    recipe = tiny(
        "conformer", preprocessor=shorter, num_layers=1, hidden_dim=64, dropout=0, batch_size=4, learning_rate=3e-3
    )
    model, batch = recipe.build_model(phrases, steps=500), next(iter(recipe.dataset(phrases, "val")))
    model.fit(tf.data.Dataset.from_tensors(batch).repeat(500), shuffle=False, verbose=0)
    assert model.evaluate(*batch, return_dict=True, verbose=0)["score"] > 0.8


@pytest.mark.parametrize("name", [name for name in TINY if name != "conformer"])
def test_the_other_recipes_learn_and_keep_the_epoch_that_they_ask_for(name, run_of, signs, phrases):
    run = run_of(name)
    metric = run.model.task.metric
    scores = run.history.set_index("epoch")[f"val_{metric}"]
    assert scores.index.tolist() == list(range(1, TINY[name]["epochs"] + 1))
    assert run.info.kept_epoch == (len(scores) if name in ("glosser", "speller") else scores[::-1].idxmax())
    assert scores[run.info.kept_epoch] > 0.7
    assert run.info.validation_split == "the index's split; unseen signers"
    assert evaluate(run.path, signs if metric == "top1" else phrases, "val").metrics[metric] == pytest.approx(
        scores[run.info.kept_epoch]
    )


def test_a_killed_run_goes_on_to_the_weights_of_an_unbroken_one(signs, run_of, tmp_path):
    """Also shows that a seed repeats a run, with its augmentation and dropout, from one process to another."""
    command = [sys.executable, "-m", "slr_tf.train", signs.path, "--out", tmp_path, *set_arguments("bert")]
    environment = {"TF_ENABLE_ONEDNN_OPTS": "0"} | dict(os.environ)
    with subprocess.Popen(command, env=environment) as process:
        while process.poll() is None and not (
            (tmp_path / "history.csv").exists() and len(pd.read_csv(tmp_path / "history.csv")) >= 3
        ):
            time.sleep(0.02)
        process.kill()
    with pytest.raises(InputError, match="unfinished"):
        Run(tmp_path)
    with pytest.raises(InputError, match="differs in learning_rate"):
        train_run(signs, tmp_path, tiny("bert", learning_rate=1e-3))

    resumed = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert resumed.stderr.startswith("Going on after epoch")
    assert "Epoch 1/" not in resumed.stderr
    assert {path.name for path in tmp_path.iterdir()} - {LOCK_NAME} == {
        "clips.npz",
        "history.csv",
        "model.keras",
        "run.json",
    }
    assert_allclose(Run(tmp_path).history, run_of("bert").history, atol=1e-4)
    for found, expected in zip(Run(tmp_path).model.get_weights(), run_of("bert").model.get_weights(), strict=True):
        assert_allclose(found, expected, atol=1e-3)


def test_nothing_is_overwritten_unasked(signs, run_of, tmp_path):
    with pytest.raises(InputError, match="finished run"):
        train_run(signs, run_of("bert").path, tiny("bert"))
    (tmp_path / "history.csv").write_text("mine")
    with pytest.raises(InputError, match="not written by slr_tf"):
        train_run(signs, tmp_path, tiny("bert"), overwrite=True)


@pytest.mark.parametrize("name", ["bert", "speller"])
def test_a_nan_loss_stops_the_run_and_keeps_the_last_good_weights(name, signs, phrases, tmp_path):
    poison = Poison(3)
    with pytest.raises(InputError, match=r"not finite in epoch 3.*weights of epoch 2"):
        train_run(
            signs if name == "bert" else phrases,
            tmp_path,
            tiny(name, **QUICK | {"epochs": 5}),
            train_on=["train", "val"],
            callbacks=[poison],
        )
    assert (Run(tmp_path).info.diverged, len(Run(tmp_path).history)) == (True, 2)
    assert all(map(np.array_equal, Run(tmp_path).model.get_weights(), poison.good))
    with pytest.raises(InputError, match=r"diverged.*--allow-diverged to export the weights of epoch 2"):
        convert([tmp_path], tmp_path / "model.tflite")
    if name == "bert":
        assert main(["convert", str(tmp_path), "--out", str(tmp_path / "model.tflite"), "--allow-diverged"]) == 0


def test_a_student_on_all_the_data_replaces_a_run_and_never_reads_test(signs, run_of, tmp_path):
    records = Records(shutil.copytree(signs.path, tmp_path / "records"))
    for shard in (tmp_path / "records").rglob("test-*"):
        shard.unlink()
    folder = shutil.copytree(run_of("deberta").path, tmp_path / "run")
    recipe = tiny("bert", teachers=[str(run_of("bert").path)], **QUICK)
    run = train_run(records, folder, recipe, train_on=["train", "val"], overwrite=True, tensorboard=True)
    assert (run.info.recipe, run.info.kept_epoch, run.info.validation, len(run.data_summary.seen)) == (
        "bert",
        2,
        {},
        64,
    )
    for model in (folder, convert([run], tmp_path / "model.tflite").path):
        assert "16 of the 16 clips were trained on" in evaluate(model, signs, "val").kind
    assert [event.step for event in EventAccumulator(str(folder / "tensorboard")).Reload().Tensors("loss")] == [1, 2]


def test_a_fold_is_evaluated_on_its_own_clips_and_knows_what_its_start_has_seen(signs, run_of, tmp_path, caplog):
    recipe = tiny("bert", folds=4, fold_by="random", init=str(run_of("bert").path), **QUICK)
    run = train_run(signs, tmp_path, recipe, fold=1)
    result = evaluate(tmp_path, signs, "val")
    assert result.kind == run.info.validation_split
    assert result.kind.startswith("fold 1 of 4, at random; 100% of the clips by signers seen in training; ")
    assert result.kind.endswith("of the 16 clips were trained on")
    assert result.metrics["top1"] == run.info.validation["top1"]
    assert run.data_summary.seen > run_of("bert").data_summary.seen
    assert "validation will flatter this run" in caplog.text
    exported = evaluate(convert([run], tmp_path / "model.tflite").path, signs, "val")
    assert (exported.kind, exported.trained_on) == (result.kind, result.trained_on)


def test_fine_tuning_takes_the_recipe_size_and_weights_of_its_start_but_not_its_signs(run_of, sign_data, tmp_path):
    index = pd.read_csv(sign_data / "train.csv").query("sign != 'synthetic_00'")
    index.assign(path=f"{sign_data}/" + index.path, sign=index.sign.str.upper()).to_csv(tmp_path / "train.csv")
    records, start = write_records(tmp_path, tmp_path / "records"), run_of("glosser")
    frozen = ["--set", "epochs=1", "learning_rate=1e-9", "augment=false"]
    assert main(["train", records.path, "--out", str(tmp_path / "run"), "--init", str(start.path), *frozen]) == 0
    tuned = Run(tmp_path / "run").model
    assert tuned.labels == ("SYNTHETIC_01", "SYNTHETIC_02", "SYNTHETIC_03")
    for found, source in zip(tuned.trainable_weights, start.model.trainable_weights, strict=True):
        if "classifier" not in found.path:
            assert_allclose(found, source, atol=1e-6)
    assert default_recipe(records.task, run_of("bert").path) == "bert"


def test_phrases_too_long_at_the_networks_frame_rate_are_counted_and_harmless(phrases, tmp_path, caplog):
    run = train_run(phrases, tmp_path, tiny("speller", stride=6, **QUICK))
    rows = phrases.select("train")
    count = sum(phrases.task.frames_needed(row.label) > np.ceil(row.frames / 6) for row in rows.itertuples())
    assert 0 < count < len(rows)
    assert f"{count} phrases are too long" in caplog.text
    assert np.isfinite(run.history).all(axis=None)


@pytest.mark.parametrize("name", ["run.json", "model.keras", "clips.npz"])
def test_a_damaged_run_names_the_file(run_of, tmp_path, name):
    folder = shutil.copytree(run_of("bert").path, tmp_path / "run")
    (folder / name).write_bytes((folder / name).read_bytes()[:200])
    with pytest.raises(InputError, match=name):
        _ = Run(folder).model, Run(folder).data_summary


def test_a_model_that_carries_code_is_refused(signs, tmp_path):
    def network(num_classes):
        return keras.Sequential([keras.layers.Lambda(lambda x: x[:, 0]), keras.layers.Dense(num_classes)])

    tiny("bert").replace(network=network).build_model(signs).save(tmp_path / "model.keras")
    with pytest.raises(InputError, match=r"model\.keras: "):
        load_model(tmp_path / "model.keras")
