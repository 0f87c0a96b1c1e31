"""A task is one class, one objective and one recipe, and no other file knows which tasks there are."""

import ast
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import slr_tf
from slr_tf.datasets.synthetic.signer import Signer
from slr_tf.tasks import TASKS, Sequences
from slr_tf.training.objectives import OBJECTIVES, CtcObjective
from tests.support import QUICK, ROOT, tiny

# The tasks, their objectives and recipes, and the made-up data of each with the demo that runs on it.
_MAY_NAME_TASKS = (
    "tasks/",
    "training/objectives.py",
    "recipes/own.py",
    "recipes/sentences.py",
    "recipes/published.py",
    "datasets/synthetic/datasets.py",
    "demo.py",
)
_WORDS = {"again": "a", "bye": "b", "come": "c"}


class Words(Sequences):
    name = "words"
    description = "sentences"
    unit = "word"
    column = "sentence"
    label_map = "words.json"
    separator = " "
    default_recipe = "sentences"

    @staticmethod
    def units(text):
        return text.split()


def write_sentences(folder):
    rng, rows = np.random.default_rng(0), []
    for number in range(24):
        words = rng.choice(list(_WORDS), 2, replace=False)
        np.save(folder / f"{number}.npy", Signer.number(0).spell("".join(map(_WORDS.get, words)), rng))
        rows.append({"path": f"{number}.npy", "Sentence": "  ".join(words), "split": "val" if number < 8 else "train"})
    pd.DataFrame(rows).to_csv(folder / "train.csv", index=False)
    (folder / Words.label_map).write_text(json.dumps({"come": 0, "bye": 1, "again": 2}))
    return folder


def test_a_task_from_outside_goes_from_an_index_to_a_recognizer(tmp_path, monkeypatch):
    monkeypatch.setitem(TASKS, Words.name, Words)
    monkeypatch.setitem(OBJECTIVES, Words.name, CtcObjective)
    recipe = replace(tiny("speller", **QUICK | {"epochs": 25}), name=Words.default_recipe, task=Words.name)

    records = slr_tf.write_records(write_sentences(tmp_path), tmp_path / "records")
    assert records.task == Words(("come", "bye", "again"))
    assert records.task.encode("again come") == [2, 0]
    slr_tf.train_run(records, tmp_path / "run", recipe)
    path = slr_tf.convert([tmp_path / "run"], tmp_path / "model.tflite", precision="float32").path

    rows = records.select("val")
    for width in (1, 4):
        recognizer = slr_tf.Recognizer(path, beam_width=width)
        predictions = [recognizer.predict(clip) for clip in records.read(rows)]
        assert np.mean([each.text == truth for each, truth in zip(predictions, rows.label, strict=True)]) >= 0.75
    # One word of four is wrong, however many letters that is.
    right = [records.task.from_logits(np.eye(4, dtype=np.float32)[[0, 1]])] * 2
    assert records.task.measure(right, ["come bye", "come again"]) == {"score": 0.75}

    monkeypatch.undo()
    with pytest.raises(slr_tf.InputError, match="its task 'words' is not one of signs, phrases"):
        slr_tf.Recognizer(path)


def test_no_other_source_file_names_a_task():
    names = {name for kind in TASKS.values() for name in (kind.__name__, kind.name, kind.column, kind.label_map)}
    found = []
    for path in (ROOT / "slr_tf").rglob("*.py"):
        if not (file := path.relative_to(ROOT / "slr_tf").as_posix()).startswith(_MAY_NAME_TASKS):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                match node:
                    case ast.Constant(value=name) | ast.alias(name=name) if name in names:
                        found.append(f"{file}: {name}")
                    case ast.Attribute(attr=name) if name in names and ast.unparse(node.value) not in ("tf", "np"):
                        found.append(f"{file}: .{name}")
    assert not found
