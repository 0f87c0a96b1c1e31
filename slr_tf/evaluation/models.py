"""Scoring a model on labelled clips, whether they come from records or straight from a data set."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from slr_tf.core.errors import InputError
from slr_tf.core.files import PathLike
from slr_tf.evaluation.result import Evaluation
from slr_tf.evaluation.scores import score_rows
from slr_tf.tasks import Task
from slr_tf.tasks.metadata import Metadata


def check_suits(path: PathLike, model: Metadata, data: object, task: Task) -> None:
    if model.task.name != task.name:
        raise InputError(f"{path}: it recognises {model.task.name}, and {data} holds {task.name}")
    if not set(model.task.labels) & set(task.labels):
        raise InputError(f"{path}: it has no label in common with {data}")


def score_model(
    path: PathLike,
    model: Metadata,
    predictions: Iterable[Any],
    rows: pd.DataFrame,
    split: str,
    kind: str,
    trained_on: int | None,
) -> Evaluation:
    metrics, table, ranks = score_rows(model.task, predictions, rows)
    if unknown := rows.label.map(model.task.encode).isna().sum():
        kind += f"; {unknown} clips have a label that the model cannot give"
    curves = [(member["recipe"], member["curves"]) for member in model.members]
    return Evaluation(Path(path).resolve().name, split, kind, metrics, table, curves, trained_on, ranks)
