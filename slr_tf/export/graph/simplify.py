"""Rewrites that leave a converted model's results alone, and give XNNPACK more of it to run, on better kernels.

The converter has already folded BatchNorm and constants.
"""

import copy
import math

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from slr_tf.runtime.graph import Graph, Op, Operator

# XNNPACK's depthwise kernels stop here. It runs a longer one as a grouped convolution, which is far slower.
_MAX_DEPTHWISE_TAPS = 25
_MAX_CONCATENATED = 4
# A smaller tensor, such as a class token, saves less planning than the copy costs.
_MIN_FENCED_VALUES = 1024
_BROADCASTING = (Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.MINIMUM, Op.MAXIMUM)
# No operator version marks broadcasting in five dimensions. 2.14 aborts at it, and this is the oldest seen to run it.
_FIVE_DIMENSIONS_RUNTIME = (2, 17, 0)


def simplify(content: bytes, portable: bool = False) -> bytes:
    """`portable` also makes the rewrites that only the competitions' old runtimes need."""
    graph = Graph(content)
    rewrites = {
        Op.DEPTHWISE_CONV_2D: _halve_long_kernel,
        Op.EXPAND_DIMS: _as_reshape,
        Op.SPLIT_V: _as_slices,
        Op.CONCATENATION: _as_short_concatenations,
        Op.BATCH_MATMUL: _fence_off_fixed_shapes,
    }
    if portable:
        rewrites |= dict.fromkeys(_BROADCASTING, _in_four_dimensions)
    for kind, rewrite in rewrites.items():
        groups = [rewrite(graph, each) if graph.kind(each) == kind else [each] for each in graph.operators]
        graph.operators = [operator for group in groups for operator in group]
    _drop_reshapes(graph)
    if any(graph.kind(each) in _BROADCASTING and len(graph.shape(each.outputs[0])) > 4 for each in graph.operators):
        graph.require_runtime(_FIVE_DIMENSIONS_RUNTIME)
    return graph.to_bytes()


def _halve_long_kernel(graph: Graph, operator: Operator) -> list[Operator]:
    """A convolution over time as the sum of two dilated ones, with its even taps and its odd taps."""
    (source, kernel, bias), (output,), options = operator.inputs, operator.outputs, operator.builtinOptions
    _, taps, width, _ = graph.tensors[kernel].shape
    plain = (width, taps % 2, options.strideH, options.dilationHFactor) == (1, 1, 1, 1)
    if not (plain and taps > _MAX_DEPTHWISE_TAPS and options.padding == schema.Padding.SAME):
        return [operator]
    dilated = copy.copy(options)
    dilated.dilationHFactor, dilated.fusedActivationFunction = 2, 0
    halves = []
    for first in (0, 1):
        weights = graph.add_constant(graph.constant(kernel)[:, first::2].copy())
        offset = graph.add_constant(np.zeros_like(graph.constant(bias))) if first else bias
        inputs = [source, weights, offset]
        halves.append(graph.new_operator(Op.DEPTHWISE_CONV_2D, inputs, graph.add_like(output), dilated, version=2))
    activation = schema.AddOptionsT(fusedActivationFunction=options.fusedActivationFunction)
    return [*halves, graph.new_operator(Op.ADD, [half.outputs[0] for half in halves], output, activation)]


def _as_reshape(graph: Graph, operator: Operator) -> list[Operator]:
    (output,) = operator.outputs
    return [operator if graph.shape(output).count(-1) > 1 else _reshape(graph, operator.inputs[0], output)]


def _as_slices(graph: Graph, operator: Operator) -> list[Operator]:
    source, rank = operator.inputs[0], len(graph.shape(operator.inputs[0]))
    axis = graph.constant(operator.inputs[2]).item() % rank
    sizes = [graph.shape(output)[axis] for output in operator.outputs]
    if -1 in sizes:
        return [operator]
    slices, along = [], np.eye(rank, dtype=int)[axis]
    other_axes = 2**rank - 1 - 2**axis  # a bit for each axis that is taken whole
    options = schema.StridedSliceOptionsT(beginMask=other_axes, endMask=other_axes)
    for output, end, size in zip(operator.outputs, np.cumsum(sizes), sizes, strict=True):
        bounds = (graph.add_integers(each) for each in (along * (end - size), along * end, [1] * rank))
        slices.append(graph.new_operator(Op.STRIDED_SLICE, [source, *bounds], output, options))
    return slices


def _as_short_concatenations(graph: Graph, operator: Operator) -> list[Operator]:
    last = operator.inputs[-_MAX_CONCATENATED:]
    axis = operator.builtinOptions.axis
    if len(operator.inputs) <= _MAX_CONCATENATED or -1 in (sizes := [graph.shape(each)[axis] for each in last]):
        return [operator]
    shape = graph.shape(operator.outputs[0])
    shape[axis] = sum(sizes)
    tail = copy.copy(operator)
    tail.inputs, tail.outputs = last, [graph.add_like(operator.outputs[0])]
    graph.set_shape(tail.outputs[0], shape)
    operator.inputs = operator.inputs[:-_MAX_CONCATENATED] + tail.outputs
    return [tail, *_as_short_concatenations(graph, operator)]


def _fence_off_fixed_shapes(graph: Graph, operator: Operator) -> list[Operator]:
    """Where a clip is resampled to a fixed length, add a copy that XNNPACK cannot run.

    XNNPACK plans a group of operators again whenever an input's shape changes. The copy splits the group, so that the
    operators after it are planned only once.
    """
    (output,), shape = operator.outputs, graph.shape(operator.outputs[0])
    is_fixed = -1 not in shape and shape[0] == 1 and math.prod(shape) >= _MIN_FENCED_VALUES
    if not (is_fixed and -1 in graph.shape(operator.inputs[0])):
        return [operator]
    operator.outputs = [graph.add_like(output)]
    fence = graph.new_operator(
        Op.GATHER, [operator.outputs[0], graph.add_integers([0])], output, schema.GatherOptionsT()
    )
    return [operator, fence]


def _in_four_dimensions(graph: Graph, operator: Operator) -> list[Operator]:
    """tflite-runtime 2.14 aborts when it broadcasts in five dimensions, so drop the batch axis, whose size is 1."""
    if len(graph.shape(output := operator.outputs[0])) < 5:
        return [operator]

    def without_batch(index: int) -> int:
        graph.set_shape(lower := graph.add_like(index), graph.shape(index)[-4:])
        return lower

    sources = operator.inputs
    operator.inputs = [without_batch(index) if len(graph.shape(index)) == 5 else index for index in sources]
    operator.outputs = [without_batch(output)]
    before = [_reshape(graph, *pair) for pair in zip(sources, operator.inputs, strict=True) if pair[0] != pair[1]]
    return [*before, operator, _reshape(graph, operator.outputs[0], output)]


def _drop_reshapes(graph: Graph) -> None:
    """Each reshape costs a copy. Merge consecutive ones, and drop those with no effect or around a dense layer."""
    readers = graph.readers()
    sources: dict[int, int] = {}  # what each reshape's output was made from
    same: dict[int, int] = {}
    for operator in graph.operators:
        operator.inputs = [same.get(index, index) for index in operator.inputs]
        kind, first, output = graph.kind(operator), operator.inputs[0], operator.outputs[0]
        if output in graph.outputs:
            continue
        if kind == Op.RESHAPE and graph.is_constant(operator.inputs[1]):
            sources[output] = operator.inputs[0] = source = sources.get(first, first)
            if graph.shape(source) == graph.shape(output) and graph.shape(output).count(-1) < 2:
                same[output] = source
        elif kind == Op.FULLY_CONNECTED and first in sources:
            *leading, width = graph.shape(sources[first])
            only_reshaped = all(graph.kind(reader) == Op.RESHAPE for reader in readers[output])
            if leading and width == graph.shape(first)[-1] and only_reshaped:
                operator.inputs[0], operator.builtinOptions.keepNumDims = sources[first], True
                graph.set_shape(output, [*leading, graph.shape(output)[-1]])
                graph.require_version(operator, 5)
    needed = {*graph.outputs, *graph.readers()}
    graph.operators = [each for each in graph.operators if graph.kind(each) != Op.RESHAPE or each.outputs[0] in needed]


def _reshape(graph: Graph, source: int, output: int) -> Operator:
    return graph.new_operator(Op.RESHAPE, [source, graph.add_integers(graph.shape(output))], output)
