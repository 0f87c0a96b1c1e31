"""What an exported model says about itself.

It is a JSON file in a zip archive appended to the .tflite file. That is TFLite's convention for associated files,
so every runtime loads the model unchanged and every zip reader finds the labels.
"""

import json
import zipfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any

from slr_tf.errors import InputError, blaming, check_format_version
from slr_tf.files import PathLike
from slr_tf.tasks import TASKS, Task
from slr_tf.tasks.task import UNCALIBRATED, Calibration

FORMAT_VERSION = 1
_ENTRY = "slr_tf.json"
_MAX_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Metadata:
    """`members` describes the models of the ensemble. `frames` is the length of the input, if that is fixed."""

    task: Task
    calibration: Calibration = UNCALIBRATED
    members: list[dict[str, Any]] = field(default_factory=list)
    frames: int | None = None

    def append_to(self, path: Path) -> None:
        content = {
            "format_version": FORMAT_VERSION,
            "task": self.task.name,
            "labels": self.task.labels,
            **asdict(self.calibration),
            "frames": self.frames,
            "members": self.members,
        }
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr(zipfile.ZipInfo(_ENTRY), json.dumps(content))

    @classmethod
    def read(cls, path: PathLike) -> "Metadata":
        with blaming(path, ValueError, KeyError, TypeError, zipfile.BadZipFile):
            with open(path, "rb") as file:
                if not has_metadata(path):
                    raise InputError("not a .tflite model exported by slr_tf, or a truncated one")
                with zipfile.ZipFile(file) as archive, archive.open(_ENTRY) as entry:
                    content = json.loads(entry.read(_MAX_BYTES))
            check_format_version(content["format_version"], FORMAT_VERSION)
            calibration = Calibration(content["temperature"], content["threshold"])
            task = TASKS[content["task"]](tuple(content["labels"]))
            return cls(task, calibration, content["members"], content["frames"])


def has_metadata(path: PathLike | IO[bytes]) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, _ENTRY).exists()
