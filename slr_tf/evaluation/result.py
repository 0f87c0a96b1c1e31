"""A model's scores on one split, and its answer for each clip."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from slr_tf.core.errors import InputError
from slr_tf.core.files import PathLike, check_replaceable, write_text
from slr_tf.readers.text import escape_formula

COLUMNS = ["path", "sequence_id", "signer", "truth", "prediction", "confidence"]
_CORNER = "meant \\ recognised"


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`.

    Attributes:
        model: The name of the file or the run.
        split: The split that was scored.
        kind: How the split was made, and whether the model has seen its signers or clips.
        metrics: The task's scores, as fractions.
        table: A row per clip, with its truth, prediction and confidence. Clips that `extract` made also have
            their `source_video`.
        curves: The recipe and the training history of each member.
        trained_on: How many of the clips the model trained on, or None if it cannot tell.
        ranks: For isolated signs, the places of the right signs among the model's answers, from 1.
    """

    model: str
    split: str
    kind: str
    metrics: dict[str, float]
    table: pd.DataFrame
    curves: list[tuple[str, dict[str, list[float]]]]
    trained_on: int | None = None
    ranks: Sequence[float] = ()

    def __str__(self) -> str:
        figures = ", ".join(f"{name} {value:.4f}" for name, value in self.metrics.items())
        return f"{figures} on {len(self.table)} {self.split} clips ({self.kind})"

    @cached_property
    def class_metrics(self) -> dict[str, float]:
        """For isolated signs: top-10, the mean reciprocal rank, and accuracy and F1 as means over the signs."""
        if not self.ranks:
            return {}
        ranks, (accuracy, f1) = np.array(self.ranks), self.per_class[["accuracy", "f1"]].mean().tolist()
        by_rank = {"top10": float(np.mean(ranks <= 10)), "mrr": float(np.mean(1 / ranks))}
        return by_rank | {"per_class_accuracy": accuracy, "macro_f1": f1}

    @cached_property
    def per_class(self) -> pd.DataFrame:
        """A row for each sign of the clips, with its `clips`, `accuracy` (the recall), `precision` and `f1`."""
        from sklearn.metrics import precision_recall_fscore_support

        signs, truths, answers = self._as_numbers()
        present = np.unique(truths)
        precision, recall, f1, clips = precision_recall_fscore_support(truths, answers, labels=present, zero_division=0)
        scores = {"clips": clips.astype(int), "accuracy": recall, "precision": precision, "f1": f1}
        return pd.DataFrame(scores, signs[present])

    def confusion_matrix(self) -> pd.DataFrame:
        """How often the sign of each row was recognised as that of each column."""
        from sklearn.metrics import confusion_matrix

        signs, truths, answers = self._as_numbers()
        return pd.DataFrame(confusion_matrix(truths, answers, labels=range(len(signs))), signs, signs)

    def to_json(self) -> dict[str, Any]:
        counts = {"clips": len(self.table), "trained_on": self.trained_on}
        content = {**self.metrics, **self.class_metrics, **counts, "split": self.split, "kind": self.kind}
        if not self.ranks:
            return content
        confusion = {sign: dict(Counter(answers)) for sign, answers in self.table.prediction.groupby(self.table.truth)}
        return content | {"per_class": self.per_class.to_dict("index"), "confusion": confusion}

    def write_confusion(self, path: PathLike) -> None:
        """Write `confusion_matrix` as CSV.

        Args:
            path: The file to write.
        """
        matrix = self.confusion_matrix().rename(index=escape_formula, columns=escape_formula)
        check_replaceable(path, lambda existing: _first_line(existing).startswith(_CORNER.encode()))
        write_text(path, matrix.to_csv(index_label=_CORNER))

    def write_predictions(self, path: PathLike) -> None:
        """Write `table` to a file.

        Args:
            path: A .jsonl file gets the exact text. Any other gets CSV, with ' before text that looks like a formula.
        """
        check_replaceable(path, lambda existing: all(name.encode() in _first_line(existing) for name in COLUMNS))
        if Path(path).suffix == ".jsonl":
            write_text(path, "".join(json.dumps(row) + "\n" for row in self.table.to_dict("records")))
        else:
            write_text(path, self.table.astype(str).map(escape_formula).to_csv(index=False))

    def _as_numbers(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The signs that are meant or recognised, and each clip's truth and prediction as a place among them."""
        if not self.ranks:
            raise InputError("scores per sign and the confusion matrix are for isolated signs")
        numbers, signs = pd.factorize(pd.concat([self.table.truth, self.table.prediction]), sort=True)
        return np.asarray(signs), numbers[: len(self.table)], numbers[len(self.table) :]


def _first_line(path: Path) -> bytes:
    with open(path, "rb") as file:
        return file.readline(4096)
