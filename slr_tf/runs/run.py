"""The folder that training leaves: everything needed to export, compare and teach from a model."""

import json
import os
import zipfile
from functools import cached_property
from pathlib import Path
from typing import Any

import keras
import pandas as pd
from pydantic import BaseModel

from slr_tf.core.errors import InputError, blaming, check_format_version
from slr_tf.core.files import PathLike, staged, write_text
from slr_tf.models import LandmarkModel
from slr_tf.records import Division
from slr_tf.runs.evidence import Evidence

FORMAT_VERSION = 1
INFO, MODEL, CLIPS, HISTORY, CHECKPOINT = "run.json", "model.keras", "clips.npz", "history.csv", "checkpoint.npz"
# In front of the name of a built-in recipe that was given parts of a user's own.
CUSTOM = "custom_"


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
    """A finished run. Its model and evidence are read when first used."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        if not (self.path / INFO).exists():
            unfinished = (self.path / CHECKPOINT).exists()
            raise InputError(
                f"{path}: "
                + ("unfinished; repeat its train command to go on" if unfinished else f"not a run: it has no {INFO}")
            )
        with blaming(self.path / INFO, ValueError, AttributeError):
            content = json.loads((self.path / INFO).read_bytes())
            check_format_version(content.get("format_version"), FORMAT_VERSION)
            self.info = RunInfo.model_validate(content)

    @cached_property
    def model(self) -> LandmarkModel:
        return load_model(self.path / MODEL)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.load(self.path / CLIPS)

    @property
    def history(self) -> pd.DataFrame:
        return pd.read_csv(self.path / HISTORY)

    @property
    def curves(self) -> dict[str, list[float]]:
        """The loss and the task's metric in each epoch, as plain data."""
        with blaming(self.path / HISTORY, ValueError):
            return self.history.filter(regex=f"(loss|{self.model.task.metric})$").round(4).to_dict("list")

    @classmethod
    def write(
        cls, path: Path, info: RunInfo, model: LandmarkModel, evidence: Evidence, history: list[dict[str, float]]
    ) -> "Run":
        """An earlier run at `path` stays whole until every new file has been written."""
        with blaming(path):
            with (
                staged(path / INFO) as info_draft,
                staged(path / MODEL) as model_draft,
                staged(path / CLIPS) as clips_draft,
            ):
                model.save(model_draft)
                evidence.save(clips_draft)
                info_draft.write_text(info.model_dump_json(indent=1), encoding="utf-8")
                write_history(path, history)
                # The new one moves in last, so that a mixture of two runs never passes for one.
                (path / INFO).unlink(missing_ok=True)
            (path / CHECKPOINT).unlink(missing_ok=True)
        return cls(path)


def load_model(path: PathLike) -> LandmarkModel:
    """Load a .keras file for prediction or export. Keras's safe mode keeps it from running code."""
    with blaming(path, ValueError, TypeError, KeyError, zipfile.BadZipFile):
        if not zipfile.is_zipfile(path):
            raise InputError("missing, or not a whole .keras file")
        model = keras.saving.load_model(os.path.abspath(path), compile=False)
        if not isinstance(model, LandmarkModel):
            raise InputError("a Keras model, but not one built by a slr_tf recipe")
    return model


def write_history(folder: Path, history: list[dict[str, float]]) -> None:
    write_text(folder / HISTORY, pd.DataFrame(history).to_csv(index=False))
