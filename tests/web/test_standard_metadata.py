"""An export's TFLite Metadata, as MediaPipe's own reader sees it."""

import json

from ai_edge_litert.interpreter import Interpreter

import slr_tf
from tests.support import python

READ_METADATA = """
import sys
from mediapipe.tasks.python.metadata.metadata import MetadataDisplayer
displayer = MetadataDisplayer.with_model_file(sys.argv[1])
print("[", displayer.get_metadata_json(), ",", list(displayer.get_associated_file_buffer("labels.txt")), "]")
"""


def test_the_standard_metadata_gives_the_labels(tracker_python, glosser_model, phrase_model, sign_data, tmp_path):
    taught = slr_tf.teach(sign_data, tmp_path / "taught.tflite", base=glosser_model).path
    assert taught.read_bytes().count(b"TFLITE_METADATA") == 1
    for model in (taught, phrase_model):
        metadata, labels = json.loads(python("-c", READ_METADATA, model, executable=tracker_python).stdout)
        (graph,) = metadata["subgraph_metadata"]
        outputs = {tensor["name"]: tensor.get("associated_files") for tensor in graph["output_tensor_metadata"]}
        assert list(outputs) == [tensor["name"] for tensor in Interpreter(str(model)).get_output_details()]
        assert graph["input_tensor_metadata"] == [{"name": "inputs"}]
        assert outputs["outputs"] == [{"name": "labels.txt", "type": "TENSOR_AXIS_LABELS"}]
        assert tuple(bytes(labels).decode().splitlines()) == slr_tf.Recognizer(model).labels
