"""Storing the weights of a float32 TFLite model in fewer bits, member by member.

TensorFlow's converter can only do so for a whole graph. That would include the constant matrices with which the
feature layers subtract points, whose small differences do not survive 8 bits.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from slr_tf.models.ensemble import member_scope

Precision = Literal["float32", "float16", "int8"]

_OP = schema.BuiltinOperator
# Below this, a layer spends more on quantising its input than it saves.
_MIN_INT8_WEIGHTS = 1024
# The first versions of these operators that take int8 weights with float inputs.
_CONV_VERSION, _DENSE_VERSION, _PER_CHANNEL_DENSE_VERSION = 5, 9, 12
_FLOAT16_DEQUANTIZE_VERSION = 3


def quantise(content: bytes, precisions: Sequence[Precision], portable: bool = False) -> bytes:
    """Give each member's dense and convolution weights its precision.

    int8 is dynamic range: XNNPACK quantises each layer's input as it runs. `portable` gives a dense layer one scale
    and not one per output, which is all that tflite-runtime 2.14 knows.
    """
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(content))
    graph = model.subgraphs[0]
    readers = Counter(index for operator in graph.operators for index in operator.inputs)
    widenings = []
    for operator in graph.operators:
        code = model.operatorCodes[operator.opcodeIndex]
        if code.builtinCode not in (_OP.FULLY_CONNECTED, _OP.CONV_2D) or readers[operator.inputs[1]] > 1:
            continue
        tensor, name = graph.tensors[operator.inputs[1]], graph.tensors[operator.outputs[0]].name.decode()
        precision = next((each for number, each in enumerate(precisions) if member_scope(number) in name), None)
        if (stored := model.buffers[tensor.buffer].data) is None:
            continue
        weights = np.frombuffer(stored, np.float32).reshape(tensor.shape[0], -1)
        if precision == "float16":
            widenings.append(_store_float16(model, operator.inputs[1], weights))
        elif precision == "int8" and weights.size >= _MIN_INT8_WEIGHTS:
            is_dense = code.builtinCode == _OP.FULLY_CONNECTED
            _store_int8(model, tensor, weights, per_channel=not (is_dense and portable))
            if is_dense:
                operator.builtinOptions.asymmetricQuantizeInputs = True
            dense_version = _DENSE_VERSION if portable else _PER_CHANNEL_DENSE_VERSION
            code.version = max(code.version, dense_version if is_dense else _CONV_VERSION)
    graph.operators = widenings + graph.operators

    used = {tensor.buffer for each in model.subgraphs for tensor in each.tensors} | {
        each.buffer for each in model.metadata
    }
    for index in set(range(len(model.buffers))) - used:
        model.buffers[index].data = None
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def _store_int8(model: schema.ModelT, tensor: schema.TensorT, weights: np.ndarray, per_channel: bool) -> None:
    scale = np.maximum(np.abs(weights).max(1 if per_channel else None, keepdims=True), 1e-20) / 127
    tensor.type, tensor.buffer = schema.TensorType.INT8, _add_buffer(model, np.round(weights / scale).astype(np.int8))
    tensor.quantization = schema.QuantizationParametersT(scale=scale.ravel(), zeroPoint=np.zeros(scale.size, np.int64))


def _store_float16(model: schema.ModelT, index: int, weights: np.ndarray) -> schema.OperatorT:
    """Returns the operator that widens the weights again, which XNNPACK runs once when it loads the model."""
    tensors = model.subgraphs[0].tensors
    wide = tensors[index]
    buffer = _add_buffer(model, weights.astype(np.float16))
    tensors.append(schema.TensorT(shape=wide.shape, type=schema.TensorType.FLOAT16, buffer=buffer, name=b"float16"))
    wide.buffer = 0
    if model.operatorCodes[-1].builtinCode != _OP.DEQUANTIZE:
        model.operatorCodes.append(
            schema.OperatorCodeT(
                deprecatedBuiltinCode=_OP.DEQUANTIZE, builtinCode=_OP.DEQUANTIZE, version=_FLOAT16_DEQUANTIZE_VERSION
            )
        )
    return schema.OperatorT(opcodeIndex=len(model.operatorCodes) - 1, inputs=[len(tensors) - 1], outputs=[index])


def _add_buffer(model: schema.ModelT, values: np.ndarray) -> int:
    # A new one, because tensors with equal contents share a buffer.
    model.buffers.append(schema.BufferT(data=values.ravel().view(np.uint8)))
    return len(model.buffers) - 1
