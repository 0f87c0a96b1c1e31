"""Store tiny records, runs, a recipe file and exports as this version writes them, with their logits.

Run it once for each release that changes a format: `python tools/write_fixtures.py tests/released/VERSION`.
tests/test_released.py then holds every later version to them. All the data is synthetic.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import slr_tf
from slr_tf.core.landmarks import MODEL_POINTS, Clip
from slr_tf.datasets.synthetic.signer import Signer

_SMALL = {"num_layers": 2, "hidden_dim": 8, "intermediate_dim": 16}
_TRAINING = {"epochs": 20, "batch_size": 4, "learning_rate": 0.01}
_RUNS: dict[str, dict[str, Any]] = {
    "glosser": _SMALL,
    "bert": _SMALL,
    "deberta": _SMALL,
    "efficientnet": {
        "stages": [[1, 3, 2, 1, 4], [2, 5, 2, 1, 8]],
        "stem_filters": 4,
        "head_filters": 8,
        "hypercolumn_filters": 4,
        "pretrained": False,
    },
    "speller": _SMALL | {"num_layers": 3},
    "conformer": _SMALL,
}
_EXPORTS: dict[str, tuple[list[str], dict[str, Any]]] = {
    "glosser": (["glosser"], {}),
    "ensemble": (["efficientnet", "bert", "deberta"], {"precision": "int8"}),
    "speller": (["speller"], {}),
    "speller_fixed": (["speller"], {"frames": 64}),
    "conformer": (["conformer"], {}),
}
_LABELS = {"signs": ("sign", ("one", "two", "three")), "phrases": ("phrase", ("ab", "ca", "bc"))}
_SPLITS = ("train", "train", "val", "test")


def _write_data(folder: Path, task: str) -> list[Clip]:
    """Each label by each of four signers. Returns the clips of the last, who is the test split."""
    column, labels = _LABELS[task]
    rng, rows, clips = np.random.default_rng(0), [], []
    for number, split in enumerate(_SPLITS):
        signer = Signer.number(number)
        for label in labels:
            clips.append((signer.sign if task == "signs" else signer.spell)(label, rng))
            np.save(folder / (name := f"{len(clips) - 1}.npy"), clips[-1])
            rows.append({"path": name, column: label, "participant_id": number, "split": split})
    pd.DataFrame(rows).to_csv(folder / "train.csv", index=False)
    return clips[-len(labels) :]


def main(out: Path) -> None:
    out.mkdir()
    os.chdir(out)
    clips: dict[str, list[Clip]] = {}
    expected: dict[str, Any] = {}
    for task in _LABELS:
        with tempfile.TemporaryDirectory() as data:
            clips[task] = _write_data(Path(data), task)
            slr_tf.write_records(data, f"records/{task}")
        expected |= {f"records/{task}/{at}": clip[:, MODEL_POINTS] for at, clip in enumerate(clips[task])}
    for name, settings in _RUNS.items():
        recipe = slr_tf.get_recipe(name, **_TRAINING, **settings)
        slr_tf.train_run(slr_tf.Records(f"records/{recipe.task}"), f"runs/{name}", recipe)
        model = slr_tf.Run(f"runs/{name}").model
        for at, clip in enumerate(clips[recipe.task]):
            expected[f"runs/{name}/{at}"] = model(model.preprocessor(clip))[0].numpy()
    for name, (runs, options) in _EXPORTS.items():
        export = slr_tf.convert([f"runs/{run}" for run in runs], f"exports/{name}.tflite", **options)
        recognizer = slr_tf.Recognizer(export.path)
        for at, clip in enumerate(clips[recognizer.task.name]):
            expected[f"exports/{name}.tflite/{at}"] = recognizer.predict(clip).logits
    np.savez_compressed("expected.npz", **expected)
    settings = _TRAINING | _SMALL | {"affine.degrees": 5, "drop_body.probability": 0.2}
    Path("recipe.json").write_text(json.dumps({"format_version": 1, "recipe": "glosser", "settings": settings}) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
