"""Running a convolutional member in int8 from end to end, with its activations' ranges fixed in advance."""

import warnings
from collections.abc import Iterable, Mapping

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from slr_tf.layers.rounding import SIGMOID_FLOOR
from slr_tf.runtime.graph import Graph, Op, Operator, quantization, round_weights

Ranges = Mapping[int, tuple[float, float]]

# The first version of each that takes int8, with a scale per channel for the convolutions.
_VERSIONS = {Op.CONV_2D: 3, Op.DEPTHWISE_CONV_2D: 3, Op.PAD: 2, Op.LOGISTIC: 2, Op.MUL: 2, Op.ADD: 2, Op.MEAN: 2}
_CHANNEL_AXES = {Op.CONV_2D: 0, Op.DEPTHWISE_CONV_2D: 3}
# TFLite fixes the output range of its int8 sigmoid.
_SIGMOID_RANGE = (0.0, 255 / 256)


def static_operators(graph: Graph, member: int) -> list[Operator]:
    """The operators of a 2-D CNN that read or write an image. The vectors of its gates and head stay float."""
    own = graph.of_member(member)
    if Op.CONV_2D not in map(graph.kind, own):
        return []

    def is_image(index: int) -> bool:
        shape = graph.shape(index)
        return len(shape) == 4 and -1 not in shape and shape[1] * shape[2] > 1

    def is_convertible(operator: Operator) -> bool:
        kind, constant = graph.kind(operator), list(map(graph.is_constant, operator.inputs))
        if kind in (Op.MUL, Op.ADD):
            return not any(constant)
        return constant[1] if kind == Op.MINIMUM else kind in _VERSIONS

    # A network with other operators on images, such as the manual depthwise layer, is left alone.
    on_images = [each for each in own if is_image(each.inputs[0]) or is_image(each.outputs[0])]
    return on_images if all(map(is_convertible, on_images)) else []


def measure_ranges(content: bytes, member: int, inputs: Iterable[NDArray[np.float32]]) -> Ranges:
    """A typical clip's lowest and highest value of each tensor of `static_operators`. Rare extremes are clipped."""
    graph = Graph(content)
    operators = static_operators(graph, member)
    touched = {index for each in operators for index in (*each.inputs, *each.outputs)}
    if not (tensors := sorted(index for index in touched if index >= 0 and not graph.is_constant(index))):
        return {}
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that keeping every tensor takes memory
        interpreter = Interpreter(model_content=content, experimental_preserve_all_tensors=True)
    run, extremes = interpreter.get_signature_runner(), []
    for clip in inputs:
        run(inputs=clip)
        extremes.append([(values.min(), values.max()) for values in map(interpreter.get_tensor, tensors)])
    readers, ranges = graph.readers(), {}
    for index, (low, high) in zip(tensors, np.mean(extremes, 0).tolist(), strict=True):
        floor = SIGMOID_FLOOR if Op.LOGISTIC in map(graph.kind, readers[index]) else low
        ranges[index] = min(max(low, floor), 0.0), max(high, 1e-6)
    for cap in (each for each in operators if graph.kind(each) == Op.MINIMUM):
        ranges[cap.inputs[0]] = ranges[cap.outputs[0]]
    return ranges


def make_static(graph: Graph, member: int, ranges: Ranges) -> None:
    """Put a member's `static_operators` in int8, converting the tensors that enter and leave them."""
    chosen = {id(operator) for operator in static_operators(graph, member)}
    readers = graph.readers()
    as_int8: dict[int, int] = {}  # the int8 tensor that stands for each float one
    ordered: list[Operator] = []

    def add_int8(index: int, low: float, high: float) -> int:
        as_int8[index], scale = graph.add_like(index, np.int8), (high - low) / 255
        graph.tensors[as_int8[index]].quantization = quantization([scale], [round(-low / scale) - 128])
        return as_int8[index]

    for operator in graph.operators:
        if id(operator) not in chosen:
            ordered.append(operator)
            continue
        kind, (output,) = graph.kind(operator), operator.outputs
        for index in sorted(ranges.keys() & set(operator.inputs) - as_int8.keys()):
            ordered.append(graph.new_operator(Op.QUANTIZE, [index], add_int8(index, *ranges[index])))
        if kind == Op.MINIMUM:  # the range of its input does the capping
            as_int8[output] = as_int8[operator.inputs[0]]
            continue
        operator.inputs = [as_int8.get(index, index) for index in operator.inputs]
        operator.outputs = [add_int8(output, *(_SIGMOID_RANGE if kind == Op.LOGISTIC else ranges[output]))]
        if kind == Op.PAD:
            graph.tensors[as_int8[output]].quantization = graph.tensors[operator.inputs[0]].quantization
        elif kind in _CHANNEL_AXES:
            _quantise_convolution(graph, operator, _CHANNEL_AXES[kind])
        graph.require_version(operator, _VERSIONS[kind])
        ordered.append(operator)
        if output in graph.outputs or any(id(reader) not in chosen for reader in readers[output]):
            ordered.append(graph.new_operator(Op.DEQUANTIZE, [as_int8[output]], output, version=2))
    graph.operators = ordered


def _quantise_convolution(graph: Graph, operator: Operator, axis: int) -> None:
    source, kernel, bias = operator.inputs
    weights, scales = round_weights(graph.constant(kernel), axis)
    bias_scales = scales.ravel() * graph.tensors[source].quantization.scale
    steps = np.round(graph.constant(bias) / bias_scales).clip(-(2**30), 2**30).astype(np.int32)
    operator.inputs[1:] = graph.add_constant(weights, scales, axis), graph.add_constant(steps, bias_scales)
