"""Scores overall and by group, and their confidence intervals."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein
from scipy.stats import binomtest, bootstrap

from slr_tf.evaluation.result import COLUMNS
from slr_tf.tasks import Task


def score_rows(task: Task, predictions: Iterable[Any], rows: pd.DataFrame) -> tuple[dict[str, float], pd.DataFrame]:
    """The task's metrics for one prediction per row of some records, and the table of answers."""
    answers, confidences = [], []

    def recorded() -> Iterator[Any]:
        # One at a time, since the logits of a whole split may not fit in memory.
        for prediction in predictions:
            answers.append(str(prediction))
            confidences.append(round(prediction.probability, 4))
            yield prediction

    metrics = task.measure(recorded(), rows.label.tolist())
    return metrics, rows.assign(truth=rows.label, prediction=answers, confidence=confidences).sort_index()[COLUMNS]


def align(truth: Sequence[str], guess: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs of what was meant and what was recognised, by the fewest edits. A gap is an empty string."""
    pairs: list[tuple[str, str]] = []
    for step in Levenshtein.opcodes(truth, guess):
        meant, found = list(truth[step.src_start : step.src_end]), list(guess[step.dest_start : step.dest_end])
        pairs += zip(meant or [""] * len(found), found or [""] * len(meant), strict=True)
    return pairs


def interval(errors: np.ndarray, units: np.ndarray) -> tuple[float, float]:
    """The 95% interval of 1 - errors / units. Errors within a phrase are correlated, so phrases are resampled whole."""
    if (errors <= 1).all() and (units == 1).all():
        return tuple(binomtest(int((errors == 0).sum()), len(errors)).proportion_ci(method="wilson"))
    if len(errors) < 2:
        return 0.0, 1.0

    def score(errors: np.ndarray, units: np.ndarray, axis: int) -> np.ndarray:
        return 1 - errors.sum(axis) / units.sum(axis)

    options = {"paired": True, "n_resamples": 2000, "batch": 100, "method": "percentile", "rng": 0}
    return tuple(bootstrap((errors, units), score, **options).confidence_interval)


def scores_by(table: pd.DataFrame, column: str) -> list[Any]:
    """The clip count and the score for each value of a column, worst first. `table` has `errors` and `units`."""
    groups = table.groupby(column).agg(clips=("units", "size"), errors=("errors", "sum"), units=("units", "sum"))
    return list(groups.assign(score=1 - groups.errors / groups.units).sort_values("score", kind="stable").itertuples())
