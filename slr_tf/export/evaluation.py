"""Scoring an exported model or a run on a split of some records."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from slr_tf.core.errors import InputError
from slr_tf.core.files import PathLike
from slr_tf.evaluation.models import check_suits, score_model
from slr_tf.evaluation.result import Evaluation
from slr_tf.records import Division, Records
from slr_tf.runs.ensemble import Member, choose_weighting
from slr_tf.runs.run import Run
from slr_tf.runtime import Recognizer
from slr_tf.tasks.clip_set import ClipSet
from slr_tf.tasks.metadata import Metadata

Predict = Callable[[pd.DataFrame], Iterator[Any]]  # the prediction for each of some rows of the records


def evaluate(model: PathLike, records: Records, split: str | None = None, beam_width: int = 1) -> Evaluation:
    """Score an exported model or a run on one split.

    Args:
        model: A .tflite file or a run's folder.
        records: The data. If the model trained on a fold of them, train and val are those of that fold.
        split: "train", "val" or "test". The default is test, or val if there is no test.
        beam_width: Above 1, an exported fingerspelling model is decoded by beam search.

    Returns:
        The scores, and the answer for each clip.
    """
    metadata, predict = (_open_run if Path(model).is_dir() else _open_export)(model, records, beam_width)
    check_suits(model, metadata, records.path, records.task)
    records, trained = _as_trained(metadata, records)
    split = split or ("test" if records.has("test") else "val")
    rows = records.select(split)
    kind = records.describe(split, trained) + _caveat(metadata, trained)
    trained_on = None if trained is None else int(rows.fingerprint.isin(trained.fingerprint).sum())
    return score_model(model, metadata, predict(rows), rows, split, kind, trained_on)


def _open_run(path: PathLike, records: Records, beam_width: int) -> tuple[Metadata, Predict]:
    if beam_width != 1:
        raise InputError(f"{path}: beam search runs on exported models; convert the run first")
    run = Run(path)
    task, calibration = run.model.task, choose_weighting([Member.of(run)]).calibration

    def predict(rows: pd.DataFrame) -> Iterator[Any]:
        return (task.from_logits(logits, calibration) for logits in run.model.clip_logits(records.read_points(rows)))

    members = [run.info.model_dump() | {"curves": run.curves}]
    return Metadata(task, calibration, members, trained_clips=ClipSet.of(run.data_summary.seen)), predict


def _open_export(path: PathLike, records: Records, beam_width: int) -> tuple[Metadata, Predict]:
    recognizer = Recognizer(path, beam_width=beam_width)
    return recognizer.metadata, lambda rows: map(recognizer.predict, records.read(rows))


def _as_trained(model: Metadata, records: Records) -> tuple[Records, pd.DataFrame | None]:
    """The records in the model's fold if it has one, and the rows that it trained on if those are known."""
    known = [member for member in model.members if member.get("records") == records.manifest.digest]
    views = [records.divided(division) for division in {Division(**member["division"]) for member in known}]
    if len(views) == 1 and views[0].division.fold is not None:
        records = views[0]
    if model.trained_clips is not None:
        return records, records.table[model.trained_clips.contains(records.table.fingerprint)]
    if views and len(known) == len(model.members):  # an export of 0.1.0 knows only the records that it trained on
        return records, pd.concat([view.select("train") for view in views])
    return records, None


def _caveat(model: Metadata, trained: pd.DataFrame | None) -> str:
    total = len(model.trained_clips or ())
    if trained is not None and 0 < (found := trained.fingerprint.nunique()) < total:
        return f"; the model also trained on {total - found} clips from elsewhere, whose signers it cannot tell"
    return ""
