import json
import os

import numpy as np
import pandas as pd
import pytest

from slr_tf import Run, read_landmarks
from slr_tf.__main__ import COMMANDS, main
from tests.support import QUICK, ROOT, python, set_arguments


def imported_by(*arguments):
    done = python("-X", "importtime", *arguments)
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize(
    "command",
    [
        ["-m", "slr_tf"],
        [ROOT / "tools/convert.py"],
        [ROOT / "tools/extract_landmarks.py"],
        [ROOT / "tools/benchmark.py"],
        *(["-m", module.__name__] for module in COMMANDS.values()),
    ],
)
def test_help_needs_no_tensorflow(command):
    output, modules = imported_by(*command, "--help")
    assert output.startswith("usage:")
    assert "argparse" in modules
    assert "tensorflow" not in modules


def test_predict_answers_in_order_with_neither_tensorflow_nor_pandas(sign_model, sign_data, phrase_model, phrase_data):
    index = pd.read_csv(sign_data / "train.csv").head(4)[::-1]
    script = "import sys, slr_tf.predict as p; p.main(); print([*{'tensorflow', 'keras', 'pandas'} & {*sys.modules}])"
    done = python("-c", script, sign_model, *(sign_data / path for path in index.path), "--json")
    *lines, loaded = done.stdout.splitlines()
    assert [json.loads(line)["label"] for line in lines] == index.sign.tolist()
    assert (loaded, done.stderr) == ("[]", "")

    *lines, loaded = python(
        "-c", script, phrase_model, phrase_data / "landmarks/0.parquet", "--json"
    ).stdout.splitlines()
    answers = pd.DataFrame(map(json.loads, lines))
    assert answers.sequence_id.tolist() == list(map(str, range(32)))
    assert (answers.text == pd.read_csv(phrase_data / "train.csv").phrase[:32]).mean() > 0.3
    assert loaded == "[]"


def test_predict_gives_probabilities_and_says_when_it_sees_no_hands(sign_model, sign_data, tmp_path, capsys):
    table = pd.read_parquet(sign_data / "landmarks/0.parquet")
    table[~table.type.str.contains("hand")].to_parquet(tmp_path / "handless.parquet")
    command = ["predict", str(sign_model), str(sign_data / "landmarks/0.parquet"), str(tmp_path / "handless.parquet")]
    assert main(command) == main([*command, "--json"]) == 0
    whole, handless, *objects = capsys.readouterr().out.splitlines()
    first, second = map(json.loads, objects)
    assert f"\tsynthetic_00 ({first['probability']:.0%})\t" in whole
    assert sum(answer["probability"] for answer in first["top"]) == pytest.approx(1, abs=1e-4)
    assert (handless.split("\t")[1], second["doubt"]) == ("unsure: no hands", "no hands")
    assert first["doubt"] != "no hands"


def test_odd_labels_stay_what_they_are_from_folders_to_predictions(sign_data, tmp_path):
    labels, index = ["007", "NA", "null", "नमस्ते"], pd.read_csv(sign_data / "train.csv")
    for row in index.itertuples():
        folder = tmp_path / "data" / str(row.participant_id) / labels[int(row.sign[-2:])]
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / f"[{row.Index}]*.npy", read_landmarks(sign_data / row.path)[:, 468:])
    layout, files = ["--layout", "left_hand,pose,right_hand"], sorted((tmp_path / "data/0").glob("*/*.npy"))[::2]
    records, run, model = (str(tmp_path / name) for name in ("records", "run", "model.tflite"))
    assert main(["build_records", str(tmp_path / "data"), "--out", records, *layout]) == 0
    assert (
        main(["train", records, "--out", run, *set_arguments("bert", **QUICK | {"epochs": 10, "learning_rate": 2e-3})])
        == 0
    )
    assert main(["convert", run, "--out", model]) == 0
    command = ["-m", "slr_tf.predict", model, *files, *layout]
    assert [json.loads(line)["label"] for line in python(*command, "--json").stdout.splitlines()] == labels
    assert "\t\\u0928" in python(*command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).stdout


def test_evaluate_prints_one_object(sign_model, signs, capsys):
    assert main(["evaluate", str(sign_model), signs.path, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["top5"] >= result["top1"] > 0.8
    assert (result["split"], result["clips"], result["kind"]) == ("test", 16, "the index's split; unseen signers")


def test_all_folds_are_trained_once_and_summarised(signs, tmp_path, capsys):
    settings = set_arguments("bert", **QUICK | {"epochs": 1, "folds": 2})
    command = ["train", signs.path, "--out", str(tmp_path), "--fold", "all", *settings]
    assert main(command) == 0
    *_, summary = capsys.readouterr().out.splitlines()
    runs = [Run(tmp_path / f"fold-{fold}").info for fold in range(2)]
    scores = [run.validation["top1"] for run in runs]
    assert [run.division.fold for run in runs] == [0, 1]
    assert f"top1 {np.mean(scores):.4f} (deviation {np.std(scores, ddof=1):.4f})" in summary
    assert main(command) == 0
    again = capsys.readouterr()
    assert again.out.endswith(summary + "\n") and "Epoch" not in again.err
    assert main([*command, "epochs=2"]) == 1
    assert "it holds a finished run" in capsys.readouterr().err


def test_shown_settings_can_be_set(signs, capsys):
    command = ["train", signs.path, "--show-settings"]
    main(command)
    shown = capsys.readouterr().out
    assert {"epochs=60", "batch_size=16", "optimizer=muon"} <= set(shown.split())
    assert main([*command, "--set", *shown.split()]) == 0
    assert capsys.readouterr().out == shown


def test_a_mistake_gets_one_line_and_no_tensorflow_noise(signs, tmp_path):
    done = python("-m", "slr_tf.train", signs.path, "--out", tmp_path / "run", "--set", "epoch=3", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == "error: bad setting epoch: glosser has no such setting; did you mean epochs?\n"
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("evaluate {model} {phrases}", "it recognises signs, and"),
        ("evaluate {model} {tmp}", "neither an index"),
        ("convert {tmp} --out {tmp}/m.tflite", "not a run"),
        ("train {signs} --out {tmp} --train-on train,test", "'train' or 'val'"),
        ("build_records {tmp}", "neither an index"),
        ("predict {tmp}/m.tflite clip.parquet", "m.tflite: No such file"),
    ],
)
def test_mistakes(command, cause, sign_model, signs, phrases, tmp_path, capsys):
    places = {"model": sign_model, "signs": signs.path, "phrases": phrases.path, "tmp": tmp_path}
    assert main([word.format(**places) for word in command.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
