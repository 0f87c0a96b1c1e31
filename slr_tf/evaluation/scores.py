"""Scores overall and by group, and their confidence intervals."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from slr_tf.evaluation.result import COLUMNS
from slr_tf.tasks import Task


def score_rows(
    task: Task, predictions: Iterable[Any], rows: pd.DataFrame
) -> tuple[dict[str, float], pd.DataFrame, list[float]]:
    """The task's metrics for one prediction per row, the table of answers, and the rank of each clip's own class.

    A class that the model lacks has an infinite rank. A task of sequences has no ranks.
    """
    answers, confidences, ranks = [], [], []

    def recorded() -> Iterator[Any]:
        # One at a time, since the logits of a whole split may not fit in memory.
        for prediction, truth in zip(predictions, rows.label, strict=True):
            answers.append(str(prediction))
            confidences.append(round(prediction.probability, 4))
            if not task.per_frame:
                places = np.flatnonzero(np.argsort(-prediction.logits, kind="stable") == task.indices.get(truth))
                ranks.append(min(places + 1.0, default=math.inf))
            yield prediction

    metrics = task.measure(recorded(), rows.label.tolist())
    table = rows.assign(truth=rows.label, prediction=answers, confidence=confidences).sort_index()
    has_videos = "source_video" in rows and (rows.source_video != "").any()
    return metrics, table[COLUMNS + ["source_video"] * int(has_videos)], ranks


def align(truth: Sequence[str], guess: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs of what was meant and what was recognised, by the fewest edits. A gap is an empty string."""
    pairs: list[tuple[str, str]] = []
    for step in Levenshtein.opcodes(truth, guess):
        meant, found = list(truth[step.src_start : step.src_end]), list(guess[step.dest_start : step.dest_end])
        pairs += zip(meant or [""] * len(found), found or [""] * len(meant), strict=True)
    return pairs


def interval(errors: np.ndarray, units: np.ndarray) -> tuple[float, float]:
    """The 95% interval of 1 - errors / units. Errors within a phrase are correlated, so phrases are resampled whole."""
    from scipy.stats import binomtest, bootstrap  # which takes longer than scoring a few hundred clips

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
