"""TFLite's standard description of a model, by which MetadataExtractor and Android Studio find its labels."""

from collections.abc import Mapping
from typing import Any

import flatbuffers
import numpy as np

from slr_tf.tasks.task import Task

LABELS_ENTRY = "labels.txt"
_NAME, _IDENTIFIER, _PARSER_VERSION = b"TFLITE_METADATA", b"M001", "1.0.0"
_TENSOR_AXIS_LABELS = 2
_LABELLED_OUTPUTS = ("outputs", "probabilities")
# The fields of each table of metadata_schema.fbs that are used here, with their places. LiteRT ships no code for it.
_MODEL = {"name": 0, "description": 1, "subgraph_metadata": 3, "min_parser_version": 7}
_SUBGRAPH = {"input_tensor_metadata": 2, "output_tensor_metadata": 3}
_TENSOR = {"name": 0, "associated_files": 6}
_FILE = {"name": 0, "type": 2}


def labels_file(task: Task) -> str:
    return "".join(f"{label}\n" for label in task.labels)


def with_standard_metadata(content: bytes, task: Task) -> bytes:
    """The model with a description that names its tensors, and points to LABELS_ENTRY. It replaces an earlier one."""
    # Slow to import, and not needed to read a model.
    from ai_edge_litert import schema_py_generated as schema
    from ai_edge_litert.tools import flatbuffer_utils

    model = flatbuffer_utils.read_model_from_bytearray(bytearray(content))
    main = model.subgraphs[0]
    inputs, outputs = ([main.tensors[index].name.decode() for index in ends] for ends in (main.inputs, main.outputs))
    buffer = schema.BufferT(data=np.frombuffer(_describe(task, inputs, outputs), np.uint8))
    if earlier := next((entry for entry in model.metadata if entry.name == _NAME), None):
        model.buffers[earlier.buffer] = buffer
    else:
        model.metadata.append(schema.MetadataT(_NAME, len(model.buffers)))
        model.buffers.append(buffer)
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def _describe(task: Task, inputs: list[str], outputs: list[str]) -> bytes:
    builder = flatbuffers.Builder()

    def tensor(name: str) -> int:
        if name not in _LABELLED_OUTPUTS:
            return _table(builder, _TENSOR, name=name)
        labels = _table(builder, _FILE, name=LABELS_ENTRY, type=_TENSOR_AXIS_LABELS)
        return _table(builder, _TENSOR, name=name, associated_files=[labels])

    ends = {"input_tensor_metadata": list(map(tensor, inputs)), "output_tensor_metadata": list(map(tensor, outputs))}
    root = _table(
        builder,
        _MODEL,
        name="slr_tf",
        description=f"Recognises {task.description} from MediaPipe Holistic landmarks.",
        subgraph_metadata=[_table(builder, _SUBGRAPH, **ends)],
        min_parser_version=_PARSER_VERSION,
    )
    builder.Finish(root, _IDENTIFIER)
    return bytes(builder.Output())


def _table(builder: Any, places: Mapping[str, int], **fields: str | int | list[int]) -> int:
    """A field is text, a byte, or a list of tables."""
    offsets = {name: _offset(builder, value) for name, value in fields.items() if not isinstance(value, int)}
    builder.StartObject(max(places.values()) + 1)
    for name, value in fields.items():
        add = builder.PrependUOffsetTRelativeSlot if name in offsets else builder.PrependInt8Slot
        add(places[name], offsets.get(name, value), 0)
    return builder.EndObject()


def _offset(builder: Any, value: str | list[int]) -> int:
    if isinstance(value, str):
        return builder.CreateString(value)
    builder.StartVector(4, len(value), 4)
    for table in reversed(value):
        builder.PrependUOffsetTRelative(table)
    return builder.EndVector()
