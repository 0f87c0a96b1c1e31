"""The zip that the Kaggle competitions take, and their limits."""

import math
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from slr_tf.core.errors import InputError
from slr_tf.runtime.graph import Graph, Op, dotted
from slr_tf.tasks import Task
from slr_tf.tasks.metadata import HEAD_BYTES, ZIP_DAMAGE, has_metadata, is_marked

_MODEL = "model.tflite"
_MAX_BYTES = 40_000_000
_ZIP_HEADER_BYTES = 30
# How many times as long tflite-runtime 2.9.1 takes as current LiteRT, measured on the full-size recipes.
_FLOAT_SLOWDOWN = 4.5
_INT8_SLOWDOWN = {Op.FULLY_CONNECTED: 11, Op.CONV_2D: 55}


def must_avoid_int8(content: bytes, task: Task) -> bool:
    """Whether int8 would put the model at risk of the time limit."""
    graph = Graph(content)
    return math.isfinite(task.submission_milliseconds) and Op.CONV_2D in map(graph.kind, graph.operators)


def write_submission(path: Path, model: Path, task: Task, milliseconds: float) -> None:
    """Check the competition's limits and write its zip. `milliseconds` is a clip's mean time on current LiteRT."""
    graph = Graph(content := model.read_bytes())
    if (size := len(content)) > _MAX_BYTES:
        raise InputError(
            f"at {size / 1e6:.1f} MB it is past the competition's 40 MB; use fewer runs or a lower precision"
        )
    if (estimate := milliseconds * _slowdown(graph)) > (limit := task.submission_milliseconds):
        raise InputError(
            f"it would take about {estimate:.0f} ms a clip on the competition's runtime, and the limit is {limit} ms; "
            "use fewer runs, or precision float16, which is faster there than int8"
        )
    if graph.runtime > (runtime := task.submission_runtime):
        raise InputError(
            f"its operators need TFLite {dotted(graph.runtime)}, and the competition runs {dotted(runtime)}"
        )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(model, _MODEL)
        for name, text in task.submission_files().items():
            archive.writestr(name, text)


def _slowdown(graph: Graph) -> float:
    in_int8 = [layer for layer, weights in graph.layers(graph.operators) if weights.dtype == np.int8]
    return max((_INT8_SLOWDOWN[graph.kind(layer)] for layer in in_int8), default=_FLOAT_SLOWDOWN)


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
