"""What a run remembers of its data, so that it can be exported and weighed without the records."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from slr_tf.core.errors import blaming
from slr_tf.core.landmarks import Points
from slr_tf.records import Records
from slr_tf.runtime.known_signs import KnownSigns
from slr_tf.tasks.task import Logits

_MAX_BYTES = 32 * 2**20  # for the logits, and again for the sample
_MAX_VALIDATION_SAMPLE = 1000
_MAX_TRAINING_SAMPLE = 200


@dataclass(frozen=True)
class Example:
    """A clip's label, with either its landmarks or a model's logits for it."""

    truth: str
    values: NDArray[np.float32]


@dataclass(frozen=True)
class DataSummary:
    """Which clips a run trained on, its validation logits, and a sample of clips, all by the clips' fingerprints.

    Where not all clips fit, those with the lowest fingerprints are kept, so runs on one split keep the same clips.
    """

    seen: frozenset[int]  # trained on, by this run or by one that it learned from
    logits: dict[int, Example]  # of validation clips, for isolated signs
    sample: dict[int, Example]  # validation clips, or training clips if there are none; in the preprocessor's points
    known_signs: KnownSigns | None = None  # for isolated signs, if the network has an embedding

    @classmethod
    def gather(
        cls,
        records: Records,
        points: Points,
        val_logits: Sequence[Logits],
        inherited: frozenset[int],
        known_signs: KnownSigns | None = None,
    ) -> "DataSummary":
        trained = records.select("train")
        rows, limit, logits = trained, _MAX_TRAINING_SAMPLE, {}
        if records.has("val"):
            rows, limit = records.select("val"), _MAX_VALIDATION_SAMPLE
        if val_logits:
            scored = rows.assign(logits=list(val_logits), size=[each.nbytes for each in val_logits])
            logits = {row.fingerprint: Example(row.label, row.logits) for row in _within_budget(scored).itertuples()}
        chosen = _within_budget(rows.assign(size=rows.frames * len(points) * 12)).head(limit)
        rows = rows[rows.index.isin(chosen.index)]
        clips = records.read_points(rows, points)
        sample = {row.fingerprint: Example(row.label, clip) for row, clip in zip(rows.itertuples(), clips, strict=True)}
        return cls(inherited | frozenset(trained.fingerprint), logits, sample, known_signs)

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"seen": np.array(sorted(self.seen), np.int64)}
        for name, examples in (("logits", self.logits), ("sample", self.sample)):
            index = [(key, each.truth, each.values.shape) for key, each in examples.items()]
            arrays[f"{name}_index"] = np.frombuffer(json.dumps(index).encode(), np.uint8)
            flat = [each.values.ravel() for each in examples.values()]
            arrays[name] = np.concatenate(flat) if flat else np.empty(0, np.float32)
        np.savez(path, **arrays, **(vars(self.known_signs) if self.known_signs else {}))

    @classmethod
    def load(cls, path: Path) -> "DataSummary":
        with blaming(path, ValueError, KeyError, EOFError, zipfile.BadZipFile), np.load(path) as arrays:

            def examples(name: str) -> dict[int, Example]:
                index = json.loads(arrays[f"{name}_index"].tobytes())
                *pieces, _ = np.split(arrays[name], np.cumsum([np.prod(shape) for *_, shape in index], dtype=int))
                pairs = zip(index, pieces, strict=True)
                return {key: Example(truth, piece.reshape(shape)) for (key, truth, shape), piece in pairs}

            known = None
            if "examples" in arrays:
                known = KnownSigns(arrays["examples"], arrays["non_signs"], float(arrays["min_similarity"]))
            return cls(frozenset(arrays["seen"].tolist()), examples("logits"), examples("sample"), known)


def _within_budget(rows: pd.DataFrame) -> pd.DataFrame:
    ordered = rows.sort_values("fingerprint")
    return ordered[ordered["size"].cumsum() - ordered["size"] < _MAX_BYTES]
