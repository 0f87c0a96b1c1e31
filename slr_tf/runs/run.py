"""The folder that training leaves: everything needed to export, compare and teach from a model."""

import os
import re
import zipfile
from functools import cached_property
from pathlib import Path
from typing import Any

import keras
import pandas as pd
from pydantic import BaseModel

from slr_tf.core.errors import InputError, blaming, load_versioned
from slr_tf.core.files import PathLike, staged, write_text
from slr_tf.models import LandmarkModel
from slr_tf.records import Division
from slr_tf.runs.data_summary import DataSummary

FORMAT_VERSION = 1
INFO_FILE = "run.json"
MODEL_FILE = "model.keras"
DATA_SUMMARY_FILE = "clips.npz"
HISTORY_FILE = "history.csv"
CHECKPOINT_FILE = "checkpoint.npz"
# In front of the name of a registered recipe that was given other parts of a user's own.
CUSTOM_PREFIX = "custom_"


class RunInfo(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    recipe: str
    settings: dict[str, Any]
    own_parts: dict[str, list[str]] = {}  # a user's preprocessor, network or augmentations: names and digests
    records: str  # their digest
    division: Division
    kept_epoch: int
    diverged: bool
    validation: dict[str, float]
    validation_split: str


class Run:
    """A finished run. `info` holds its settings and validation figures; `model` and `history` are read when used.

    Args:
        path: The folder that `train_run` or `slr-tf train` wrote.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        if not (self.path / INFO_FILE).exists():
            if (self.path / CHECKPOINT_FILE).exists():
                raise InputError(f"{path}: unfinished; repeat its train command to go on")
            raise InputError(f"{path}: not a run: it has no {INFO_FILE}")
        with blaming(self.path / INFO_FILE, ValueError, AttributeError):
            content = load_versioned((self.path / INFO_FILE).read_bytes(), FORMAT_VERSION)
            self.info = RunInfo.model_validate(content)

    @cached_property
    def model(self) -> LandmarkModel:
        return load_model(self.path / MODEL_FILE)

    @cached_property
    def data_summary(self) -> DataSummary:
        return DataSummary.load(self.path / DATA_SUMMARY_FILE)

    @property
    def history(self) -> pd.DataFrame:
        return pd.read_csv(self.path / HISTORY_FILE)

    @property
    def curves(self) -> dict[str, list[float]]:
        """The loss and the task's metric in each epoch, as plain data."""
        with blaming(self.path / HISTORY_FILE, ValueError):
            return self.history.filter(regex=f"(loss|{self.model.task.metric})$").round(4).to_dict("list")

    @classmethod
    def write(
        cls, path: Path, info: RunInfo, model: LandmarkModel, summary: DataSummary, history: list[dict[str, float]]
    ) -> "Run":
        """An earlier run at `path` stays whole until every new file has been written."""
        with blaming(path):
            with (
                staged(path / INFO_FILE) as info_draft,
                staged(path / MODEL_FILE) as model_draft,
                staged(path / DATA_SUMMARY_FILE) as summary_draft,
            ):
                model.save(model_draft)
                summary.save(summary_draft)
                info_draft.write_text(info.model_dump_json(indent=1), encoding="utf-8")
                write_history(path, history)
                # The new one moves in last, so that a mixture of two runs never passes for one.
                (path / INFO_FILE).unlink(missing_ok=True)
            (path / CHECKPOINT_FILE).unlink(missing_ok=True)
        return cls(path)


def load_model(path: PathLike) -> LandmarkModel:
    """Load a model for prediction or export. Keras's safe mode keeps the file from running code.

    Args:
        path: A run's folder, or a .keras file. If the model has layers of your own, import their code first.
    """
    if Path(path).is_dir():
        return Run(path).model
    with blaming(path, ValueError, TypeError, KeyError, zipfile.BadZipFile):
        if not zipfile.is_zipfile(path):
            raise InputError("missing, or not a whole .keras file")
        try:
            model = keras.saving.load_model(os.path.abspath(path), compile=False)
        except TypeError as error:
            if unknown := re.search(r"Could not locate \w+ ('.*?')", str(error)):
                raise InputError(f"it needs your own {unknown[1]}; --import the code that registers it") from error
            raise
        if not isinstance(model, LandmarkModel):
            raise InputError("a Keras model, but not one built by a slr_tf recipe")
    return model


def write_history(folder: Path, history: list[dict[str, float]]) -> None:
    write_text(folder / HISTORY_FILE, pd.DataFrame(history).to_csv(index=False))
