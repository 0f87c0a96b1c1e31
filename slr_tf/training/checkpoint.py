"""The whole state of an unfinished run, in one file that is replaced after each epoch."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np

from slr_tf.core.errors import InputError, blaming, check_format_version
from slr_tf.core.files import staged
from slr_tf.runs.run import FORMAT_VERSION
from slr_tf.training.monitor import Monitor


@dataclass(frozen=True)
class Checkpoint:
    """`identity` is everything that decides the run's outcome. A run goes on only under the same."""

    path: Path
    identity: dict[str, Any]

    def save(self, monitor: Monitor) -> None:
        state = {
            "format_version": FORMAT_VERSION,
            "identity": self.identity,
            "history": monitor.history,
            "kept_epoch": monitor.kept_epoch,
        }
        arrays = {f"variable_{index}": variable.numpy() for index, variable in enumerate(_variables(monitor.model))}
        arrays |= {f"kept_{index}": weight for index, weight in enumerate(monitor.kept_weights)}
        with blaming(self.path), staged(self.path) as draft:
            np.savez(draft, state=json.dumps(state), **arrays)

    def check(self) -> None:
        """Raise unless the saved run is this one."""
        saved, wanted = self._read_state()["identity"], json.loads(json.dumps(self.identity))
        if differences := sorted(name for name in saved | wanted if saved.get(name) != wanted.get(name)):
            raise InputError(
                f"{self.path.parent}: it holds an unfinished run that differs in {', '.join(differences[:4])}"
            )

    def restore(self, monitor: Monitor) -> None:
        state = self._read_state()
        with blaming(self.path, ValueError, KeyError, zipfile.BadZipFile), np.load(self.path) as saved:
            for index, variable in enumerate(_variables(monitor.model)):
                variable.assign(saved[f"variable_{index}"])
            monitor.kept_weights = [saved[f"kept_{index}"] for index in range(len(monitor.model.weights))]
        monitor.history, monitor.kept_epoch = state["history"], state["kept_epoch"]

    def _read_state(self) -> dict[str, Any]:
        with blaming(self.path, ValueError, KeyError, zipfile.BadZipFile):
            if not zipfile.is_zipfile(self.path):
                raise InputError("not a whole checkpoint")
            with np.load(self.path) as saved:
                state = json.loads(saved["state"].item())
            check_format_version(state["format_version"], FORMAT_VERSION)
        return state


def _variables(model: keras.Model) -> list[keras.Variable]:
    """The weights, the state of dropout's random numbers, and the optimizer's state."""
    return model.network.variables + model.optimizer.variables
