"""The whole state of an unfinished run, in one file that is replaced after each epoch."""

import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np

from slr_tf.core.errors import InputError, blaming, check_format_version
from slr_tf.core.files import staged
from slr_tf.runs.run import DATA_SUMMARY_FILE, FORMAT_VERSION, HISTORY_FILE, INFO_FILE, MODEL_FILE, Run


@dataclass
class TrainingState:
    """What a training has produced so far, beside the model's own variables."""

    history: list[dict[str, float]] = field(default_factory=list)
    kept_epoch: int = 0
    kept_weights: list[np.ndarray] = field(default_factory=list)
    early_stopping: dict[str, dict[str, Any]] = field(default_factory=dict)  # its counts, by the figure it monitors


@dataclass(frozen=True)
class Checkpoint:
    """`identity` is everything that decides the run's outcome. A run resumes only if that is unchanged."""

    path: Path
    identity: dict[str, Any]

    def save(self, model: keras.Model, state: TrainingState) -> None:
        header: dict[str, Any] = {"format_version": FORMAT_VERSION, "identity": self.identity, **vars(state)}
        arrays = {f"kept_{index}": weight for index, weight in enumerate(header.pop("kept_weights"))}
        arrays |= {f"variable_{index}": variable.numpy() for index, variable in enumerate(_variables(model))}
        with blaming(self.path), staged(self.path) as draft:
            np.savez(draft, state=json.dumps(header), **arrays)

    def check(self) -> None:
        """Raise unless the saved run is this one."""
        saved, wanted = self._read_header()["identity"], json.loads(json.dumps(self.identity))
        if differences := sorted(name for name in saved | wanted if saved.get(name) != wanted.get(name)):
            shown = ", ".join(differences[:4])
            raise InputError(f"{self.path.parent}: it holds an unfinished run that differs in {shown}")

    def restore(self, model: keras.Model) -> TrainingState:
        """Load the model's variables, and return the rest."""
        header = self._read_header()
        with blaming(self.path, ValueError, KeyError, zipfile.BadZipFile), np.load(self.path) as saved:
            for index, variable in enumerate(_variables(model)):
                variable.assign(saved[f"variable_{index}"])
            kept_weights = [saved[f"kept_{index}"] for index in range(len(model.weights))]
        return TrainingState(header["history"], header["kept_epoch"], kept_weights, header.get("early_stopping", {}))

    def _read_header(self) -> dict[str, Any]:
        with blaming(self.path, ValueError, KeyError, zipfile.BadZipFile):
            if not zipfile.is_zipfile(self.path):
                raise InputError("not a whole checkpoint")
            with np.load(self.path) as saved:
                header = json.loads(saved["state"].item())
            check_format_version(header["format_version"], FORMAT_VERSION)
        return header


def check_folder(checkpoint: Checkpoint, overwrite: bool) -> bool:
    """Whether to go on from the checkpoint. Raises if training in its folder would destroy something unasked."""
    folder = checkpoint.path.parent
    if (folder / INFO_FILE).exists():
        Run(folder)  # raises if another program wrote that file
        if not overwrite:
            raise InputError(f"{folder}: it holds a finished run; choose another folder, or pass --overwrite")
    elif not checkpoint.path.exists():
        for name in (MODEL_FILE, DATA_SUMMARY_FILE, HISTORY_FILE):
            if (folder / name).exists():
                raise InputError(f"{folder}: its {name} was not written by slr_tf; choose another folder")
    if not checkpoint.path.exists():
        return False
    try:
        checkpoint.check()
    except InputError as error:
        if overwrite:
            return False
        raise InputError(f"{error}; --overwrite starts afresh") from error
    return True


def _variables(model: keras.Model) -> list[keras.Variable]:
    """The weights, the state of dropout's random numbers, and the optimizer's state."""
    return model.network.variables + model.optimizer.variables
