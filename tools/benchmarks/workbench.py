"""What a stage is given: a temporary folder, and the data and runs that the user named."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import slr_tf


@dataclass(frozen=True)
class Workbench:
    folder: Path
    data: Path | None
    runs: Sequence[str]

    def data_or(self, write_synthetic: Callable[[Path], None]) -> Path:
        if not (self.data or (self.folder / "data").exists()):
            write_synthetic(self.folder / "data")
        return self.data or self.folder / "data"

    def records(self, write_synthetic: Callable[[Path], None], points: str = "model") -> slr_tf.Records:
        return slr_tf.write_records(self.data_or(write_synthetic), self.folder / points, points=points)
