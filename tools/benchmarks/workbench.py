"""What a stage is given: a temporary folder, and the data and runs that the user named."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import slr_tf
from slr_tf.datasets.index import read_index

# The mean length of the competition's clips.
PHRASE_FRAMES = 160


@dataclass(frozen=True)
class Workbench:
    folder: Path
    data: Path | None
    runs: Sequence[str]
    signs: Sequence[Path] = ()

    def data_or(self, write_synthetic: Callable[[Path], None]) -> Path:
        if not (self.data or (self.folder / "data").exists()):
            write_synthetic(self.folder / "data")
        return self.data or self.folder / "data"

    def repeated(self, write_synthetic: Callable[[Path], None], clips: int) -> Path:
        """A data set of so many clips, each a link to one of the data's. Every fifth is for validation."""
        index, folder = read_index(self.data_or(write_synthetic)), self.folder / f"repeated-{clips}"
        rows = index.table.iloc[np.arange(clips) % len(index.table)]
        names = [f"{number}{Path(path).suffix}" for number, path in enumerate(rows.path)]
        folder.mkdir()
        for name, path in zip(names, rows.path, strict=True):
            (folder / name).symlink_to((index.folder / path).resolve())
        split = np.where(rows.index % 5, "train", "val")
        pd.DataFrame({"path": names, "sign": rows.label, "split": split}).to_csv(folder / "train.csv", index=False)
        return folder

    def records(self, write_synthetic: Callable[[Path], None], points: str = "model") -> slr_tf.Records:
        return slr_tf.write_records(self.data_or(write_synthetic), self.folder / points, points=points)
