"""A model's scores on one split, and its answer for each clip."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from slr_tf.core.files import PathLike, check_replaceable, write_text
from slr_tf.readers.text import escape_formula

COLUMNS = ["path", "sequence_id", "signer", "truth", "prediction", "confidence"]


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`.

    Attributes:
        model: The name of the file or the run.
        split: The split that was scored.
        kind: How the split was made, and whether the model has seen its signers or clips.
        metrics: The task's scores, as fractions.
        table: A row per clip, with its truth, prediction and confidence.
        curves: The recipe and the training history of each member.
        trained_on: How many of the clips the model trained on, or None if it cannot tell.
    """

    model: str
    split: str
    kind: str
    metrics: dict[str, float]
    table: pd.DataFrame
    curves: list[tuple[str, dict[str, list[float]]]]
    trained_on: int | None = None

    def __str__(self) -> str:
        figures = ", ".join(f"{name} {value:.4f}" for name, value in self.metrics.items())
        return f"{figures} on {len(self.table)} {self.split} clips ({self.kind})"

    def to_json(self) -> dict[str, Any]:
        counts = {"clips": len(self.table), "trained_on": self.trained_on}
        return {**self.metrics, **counts, "split": self.split, "kind": self.kind}

    def write_predictions(self, path: PathLike) -> None:
        """Write `table` to a file.

        Args:
            path: A .jsonl file gets the exact text. Any other gets CSV, with ' before text that looks like a formula.
        """
        check_replaceable(path, _is_predictions_file)
        if Path(path).suffix == ".jsonl":
            write_text(path, "".join(json.dumps(row) + "\n" for row in self.table.to_dict("records")))
        else:
            write_text(path, self.table.astype(str).map(escape_formula).to_csv(index=False))


def _is_predictions_file(path: Path) -> bool:
    with open(path, "rb") as file:
        first = file.readline(4096)
    return all(name.encode() in first for name in COLUMNS)
