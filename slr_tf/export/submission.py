"""The zip that the Kaggle competitions take, and their limits."""

import math
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from slr_tf.errors import InputError
from slr_tf.export.graph import Graph, dotted
from slr_tf.tasks import Phrases, Signs, Task
from slr_tf.tasks.metadata import HEAD_BYTES, ZIP_DAMAGE, has_metadata, is_marked

_MODEL = "model.tflite"
_MAX_BYTES = 40_000_000
_MAX_MILLISECONDS = {Signs.name: 100, Phrases.name: math.inf}
_RUNTIMES = {Signs.name: (2, 9, 1), Phrases.name: (2, 14, 0)}
_ZIP_HEADER_BYTES = 30


def write_submission(path: Path, model: Path, task: Task, milliseconds: float) -> None:
    """`milliseconds` is the model's mean time for a clip."""
    advice = "use fewer runs, smaller ones or a lower precision"
    if (size := model.stat().st_size) > _MAX_BYTES:
        raise InputError(f"at {size / 1e6:.1f} MB it is past the competition's 40 MB; {advice}")
    if milliseconds > (limit := _MAX_MILLISECONDS[task.name]):
        raise InputError(f"at {milliseconds:.0f} ms a clip it is past the competition's {limit} ms; {advice}")
    if (needed := Graph(model.read_bytes()).runtime) > (runtime := _RUNTIMES[task.name]):
        raise InputError(f"its operators need TFLite {dotted(needed)}, and the competition runs {dotted(runtime)}")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(model, _MODEL)
        for name, content in task.submission_files().items():
            archive.writestr(name, content)


def is_submission(path: Path) -> bool:
    """Whether slr_tf wrote the file, even if it has since been cut short or damaged."""
    with open(path, "rb") as file, suppress(zlib.error):
        # The model is the first entry, so its start can be read without the directory at the zip's end.
        file.seek(_ZIP_HEADER_BYTES + len(_MODEL))
        if is_marked(zlib.decompressobj(-zlib.MAX_WBITS).decompress(file.read(2 * HEAD_BYTES), HEAD_BYTES)):
            return True
    with suppress(*ZIP_DAMAGE), zipfile.ZipFile(path) as archive, archive.open(_MODEL) as model:
        return has_metadata(model)
    return False
