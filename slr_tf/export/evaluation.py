"""Scoring an exported model or a run on a split of some records."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from slr_tf.core.errors import InputError
from slr_tf.core.files import PathLike, check_replaceable, write_text
from slr_tf.readers.text import escape_formula
from slr_tf.records import Division, Records
from slr_tf.runs.ensemble import Member, choose_weighting
from slr_tf.runs.run import Run
from slr_tf.runtime import Recognizer
from slr_tf.tasks.clip_set import ClipSet

_COLUMNS = ["path", "sequence_id", "signer", "truth", "prediction", "confidence"]


@dataclass(frozen=True)
class Evaluation:
    """`metrics` are fractions. `kind` says what kind of split they come from. `clips` has a row per clip.

    `curves` are the recipe and the training history of each of the model's members. `trained_on` is how many
    of the clips the model has trained on, or None if it cannot tell.
    """

    model: str
    split: str
    kind: str
    metrics: dict[str, float]
    clips: pd.DataFrame
    curves: list[tuple[str, dict[str, list[float]]]]
    trained_on: int | None = None

    def __str__(self) -> str:
        figures = ", ".join(f"{name} {value:.4f}" for name, value in self.metrics.items())
        return f"{figures} on {len(self.clips)} {self.split} clips ({self.kind})"

    def to_json(self) -> dict[str, Any]:
        counts = {"clips": len(self.clips), "trained_on": self.trained_on}
        return {**self.metrics, **counts, "split": self.split, "kind": self.kind}

    def write_predictions(self, path: PathLike) -> None:
        """As JSON Lines if the name ends in .jsonl, else as CSV with ' before whatever a spreadsheet would run."""
        check_replaceable(path, _is_predictions_file)
        if Path(path).suffix == ".jsonl":
            write_text(path, "".join(json.dumps(row) + "\n" for row in self.clips.to_dict("records")))
        else:
            write_text(path, self.clips.astype(str).map(escape_formula).to_csv(index=False))


def evaluate(model: PathLike, records: Records, split: str | None = None, beam_width: int = 1) -> Evaluation:
    """Score a .tflite file or a run's folder. `split` defaults to test, or to val if there is no test.

    For a model that trained on a fold of these records, train and val are those of its fold.
    """
    trainings: list[dict[str, Any]]
    seen: ClipSet | None
    if Path(model).is_dir():
        if beam_width != 1:
            raise InputError(f"{model}: beam search runs on exported models; convert the run first")
        run = Run(model)
        task, trainings = run.model.task, [run.info.model_dump() | {"curves": run.curves}]
        seen = ClipSet.of(run.data_summary.seen)
    else:
        recognizer = Recognizer(model, beam_width=beam_width)
        task, trainings = recognizer.task, recognizer.metadata.members
        seen = recognizer.metadata.trained_clips
    if task.name != records.task.name:
        raise InputError(f"{model}: it recognises {task.name}, and {records.path} holds {records.task.name}")
    if not set(task.labels) & set(records.labels):
        raise InputError(f"{model}: it has no label in common with {records.path}")

    known = [each for each in trainings if each.get("records") == records.manifest.digest]
    views = [records.divided(division) for division in {Division(**each["division"]) for each in known}]
    if len(views) == 1 and views[0].division.fold is not None:
        records = views[0]
    split = split or ("test" if records.has("test") else "val")
    rows = records.select(split)
    trained = None
    if seen is not None:
        trained = records.table[seen.contains(records.table.fingerprint)]
    elif views and len(known) == len(trainings):  # an export of 0.1.0 knows only the very records that it trained on
        trained = pd.concat([view.select("train") for view in views])
    if Path(model).is_dir():
        calibration = choose_weighting([Member.of(run)]).calibration
        predictions = map(partial(task.from_logits, calibration=calibration), run.model.clip_logits(records.read(rows)))
    else:
        predictions = map(recognizer.predict, records.read(rows))
    answers: list[str] = []
    confidences: list[float] = []

    def noted(prediction: Any) -> Any:
        answers.append(str(prediction))
        confidences.append(round(prediction.probability, 4))
        return prediction

    metrics = task.measure(map(noted, predictions), rows.label.tolist())
    kind = records.describe(split, trained)
    if seen and trained is not None and 0 < (found := trained.fingerprint.nunique()) < len(seen):
        kind += f"; the model also trained on {len(seen) - found} clips from elsewhere, whose signers it cannot tell"
    if unknown := rows.label.map(task.encode).isna().sum():
        kind += f"; {unknown} clips have a label that the model cannot give"
    table = rows.assign(truth=rows.label, prediction=answers, confidence=confidences).sort_index()
    curves = [(each["recipe"], each["curves"]) for each in trainings]
    trained_on = None if trained is None else int(rows.fingerprint.isin(trained.fingerprint).sum())
    return Evaluation(Path(model).resolve().name, split, kind, metrics, table[_COLUMNS], curves, trained_on)


def _is_predictions_file(path: Path) -> bool:
    with open(path, "rb") as file:
        first = file.readline(4096)
    return all(name.encode() in first for name in _COLUMNS)
