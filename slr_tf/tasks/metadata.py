"""What an exported model says about itself.

It is a JSON file in a zip archive appended to the .tflite file. That is TFLite's convention for associated files,
so every runtime loads the model unchanged and every zip reader finds the labels.
"""

import io
import json
import zipfile
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import IO, Any

from slr_tf.core.errors import InputError, blaming, check_format_version
from slr_tf.core.files import PathLike
from slr_tf.tasks import Task, make_task
from slr_tf.tasks.clip_set import ClipSet
from slr_tf.tasks.standard_metadata import LABELS_ENTRY, labels_file, with_standard_metadata
from slr_tf.tasks.task import UNCALIBRATED, Calibration

FORMAT_VERSION = 1
# The name of an entry in the model's own table of metadata. That lies within HEAD_BYTES, and so outlives a truncation.
MARK, HEAD_BYTES = b"exported_by_slr_tf", 1024
# What zipfile raises at damaged bytes.
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, ValueError, KeyError, EOFError, RuntimeError, OSError)
_ENTRY, _CLIPS_ENTRY = "slr_tf.json", "trained_clips.bin"
_MAX_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Metadata:
    """`members` describes the models of the ensemble. `frames` is the length of the input, if that is fixed.

    `trained_clips` are those that any member learned from, if that is known. A model with an embedding has a
    `min_similarity`, below which it doubts a clip.
    """

    task: Task
    calibration: Calibration = UNCALIBRATED
    members: list[dict[str, Any]] = field(default_factory=list)
    frames: int | None = None
    trained_clips: ClipSet | None = None
    min_similarity: float | None = None

    def append_to(self, path: Path) -> None:
        path.write_bytes(model := with_standard_metadata(path.read_bytes(), self.task))
        content = {
            "format_version": FORMAT_VERSION,
            "task": self.task.name,
            "labels": self.task.labels,
            **asdict(self.calibration),
            "min_similarity": self.min_similarity,
            "frames": self.frames,
            "members": self.members,
            "trained_clip_bytes": None if self.trained_clips is None else list(map(len, self.trained_clips.parts)),
            "model_crc32": zlib.crc32(model),
        }
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr(zipfile.ZipInfo(_ENTRY), json.dumps(content))
            archive.writestr(zipfile.ZipInfo(LABELS_ENTRY), labels_file(self.task))
            if self.trained_clips is not None:
                archive.writestr(zipfile.ZipInfo(_CLIPS_ENTRY), b"".join(self.trained_clips.parts))

    @classmethod
    def read(cls, path: PathLike) -> "Metadata":
        """Raises InputError if the file is damaged anywhere."""
        with blaming(path, TypeError, *ZIP_DAMAGE), open(path, "rb") as file:
            if not has_metadata(file):
                raise InputError("not a .tflite model exported by slr_tf, or a truncated one")
            with zipfile.ZipFile(file) as archive:
                content = json.loads(archive.open(_ENTRY).read(_MAX_BYTES))
                check_format_version(content["format_version"], FORMAT_VERSION)
                clips = None
                if (sizes := content.get("trained_clip_bytes")) is not None:
                    stream = io.BytesIO(archive.open(_CLIPS_ENTRY).read(_MAX_BYTES))
                    clips = ClipSet(tuple(map(stream.read, sizes)))
                model_bytes = archive.getinfo(_ENTRY).header_offset
            file.seek(0)
            # Exports of 0.1.0 have no checksum.
            if "model_crc32" in content and content["model_crc32"] != zlib.crc32(file.read(model_bytes)):
                raise InputError("the model is damaged (its checksum is wrong); copy or convert it again")
            stored = {each.name: content[each.name] for each in fields(Calibration) if each.name in content}
            calibration = replace(Calibration(**stored), ignored=tuple(content.get("ignored", ())))
            task = make_task(content["task"], content["labels"])
            return cls(task, calibration, content["members"], content["frames"], clips, content.get("min_similarity"))


def has_metadata(file: IO[bytes]) -> bool:
    with suppress(*ZIP_DAMAGE), zipfile.ZipFile(file) as archive:
        return _ENTRY in archive.namelist()
    return False


def is_marked(head: bytes) -> bool:
    return head[4:8] == b"TFL3" and MARK in head


def is_export(path: Path) -> bool:
    """Whether slr_tf wrote the file, even if it has since been cut short or damaged."""
    with open(path, "rb") as file:
        return is_marked(file.read(HEAD_BYTES)) or has_metadata(file)
