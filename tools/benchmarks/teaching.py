"""Stages that measure teaching by example, and doubt, on a data set's train and val splits."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import slr_tf
from benchmarks.workbench import Workbench
from slr_tf.core.landmarks import HANDS, WRISTS, Clip
from slr_tf.datasets import synthetic
from slr_tf.datasets.index import read_index
from slr_tf.datasets.loading import LoadedClips, load_clips

_DRAWS = 5
_FEW_SIGNS, _FEW_CLIPS = 6, 8
_TIMED_CLIPS = 500


def teaching(bench: Workbench) -> None:
    """Top-1 on the val split, from a few training clips of each sign. Then the time of the whole command."""
    data = _Data(bench)
    for count in (1, 3, 5):
        scores = []
        for draw in range(_DRAWS):
            model = data.teach(data.train.sample(frac=1, random_state=draw).groupby("label").head(count))
            scores.append(data.answers(model, data.val).is_right.mean())
        print(f"{count} of each sign: top-1 {np.mean(scores):.3f} ({min(scores):.3f} to {max(scores):.3f})", flush=True)
    index = data.index(rows := data.train.sample(frac=1, random_state=0).head(_TIMED_CLIPS))
    start = time.perf_counter()
    command = [sys.executable, "-m", "slr_tf", "teach", index, "--out", bench.folder / "timed.tflite"]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    print(f"slr-tf teach on {len(rows)} clips: {time.perf_counter() - start:.1f} s")


def teaching_by_person(bench: Workbench) -> None:
    """Teach from one person's clips, and score everybody else's."""
    data = _Data(bench)
    table = data.loaded.table
    complete = [rows for _, rows in table.groupby("signer") if set(rows.label) == set(table.label)][: 2 * _DRAWS]
    answers = [data.answers(data.teach(rows), table.drop(rows.index)) for rows in complete]
    scores, doubted = zip(
        *((each.is_right.mean(), each.is_doubted[each.is_right].mean()) for each in answers), strict=True
    )
    print(f"{len(scores)} people: top-1 {np.mean(scores):.3f}, lowest {min(scores):.3f}")
    print(f"right answers doubted: {np.mean(doubted):.3f}")


def doubt(bench: Workbench) -> None:
    """Models of six signs, taught and trained: how much of what is none of those signs they doubt."""
    data, figures = _Data(bench), []
    raisings = [clip for clip in map(raised_and_lowered, data.loaded.read(data.val)) if clip is not None]
    for draw in range(_DRAWS):
        signs = np.random.default_rng(draw).choice(data.train.label.unique(), _FEW_SIGNS, replace=False)
        rows = (
            data.train[data.train.label.isin(signs)].sample(frac=1, random_state=draw).groupby("label").head(_FEW_CLIPS)
        )
        unseen = pd.concat([data.train.drop(rows.index), data.val])
        for way, model in (("teach", data.teach(rows)), ("train", data.train_model(rows))):
            own = data.answers(model, unseen[unseen.label.isin(signs)])
            figures.append(
                {
                    "way": way,
                    "top-1": own.is_right.mean(),
                    "right answers kept": 1 - own.is_doubted[own.is_right].mean(),
                    "other signs doubted": data.answers(model, data.val[~data.val.label.isin(signs)]).is_doubted.mean(),
                    "raisings doubted": np.mean([model.predict(clip).doubt is not None for clip in raisings]),
                }
            )
    print((100 * pd.DataFrame(figures).groupby("way").mean()).round(1).to_string())


def raised_and_lowered(clip: Clip) -> Clip | None:
    """The start of a sign, until a wrist is nearly at its highest, and then the same backwards."""
    height = -np.fmin.reduce(clip[:, WRISTS, 1], 1)
    if not (rise := height.max() - height[0]) > 0.25:
        return None
    top = np.argmax(height > height.max() - 0.15 * rise)
    gesture = np.concatenate([clip[: top + 1], clip[:top][::-1]])
    return gesture if np.isfinite(gesture[:, HANDS, 0]).any(1).sum() > 4 else None


class _Data:
    def __init__(self, bench: Workbench) -> None:
        self._folder, self._index = bench.folder, read_index(bench.data_or(synthetic.write_signs))
        self.loaded: LoadedClips = load_clips(self._index, splits=("", "train", "val"))
        table = self.loaded.table
        self.train, self.val = table[table.split != "val"], table[table.split == "val"]

    def index(self, rows: pd.DataFrame) -> Path:
        paths = [(self._index.folder / path).resolve() for path in rows.path]
        pd.DataFrame({"path": paths, "sign": rows.label}).to_csv(path := self._folder / "chosen.csv", index=False)
        return path

    def teach(self, rows: pd.DataFrame) -> slr_tf.Recognizer:
        return slr_tf.Recognizer(slr_tf.teach(self.index(rows), self._folder / "taught.tflite").path)

    def train_model(self, rows: pd.DataFrame) -> slr_tf.Recognizer:
        records = slr_tf.write_records(self.index(rows), self._folder / "records")
        slr_tf.train_run(records, run := self._folder / "run", slr_tf.get_recipe("glosser"), overwrite=True)
        return slr_tf.Recognizer(slr_tf.convert([run], self._folder / "trained.tflite").path)

    def answers(self, model: slr_tf.Recognizer, rows: pd.DataFrame) -> pd.DataFrame:
        found = [model.predict(clip) for clip in self.loaded.read(rows)]
        is_right = rows.label == [each.label for each in found]
        return pd.DataFrame({"is_right": is_right, "is_doubted": [each.doubt is not None for each in found]})
