"""LiteRT.js takes and gives only tensors of fixed shapes. This wraps an export in such tensors."""

from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from slr_tf.runtime.graph import Graph, Op


def with_fixed_shapes(content: bytes, capacity: int, is_sequence: bool) -> bytes:
    """The input becomes [1 + capacity, ...]. Its first value is the number of frames, which follow the first row.

    The outputs of a sequence become vectors that are padded with -1: `decoded` has the answer's classes, `best` each
    step's likeliest class, and `chances` the probability of that.
    """
    graph = Graph(content)
    _cut_input(graph, capacity)
    outputs = graph.named_outputs
    if is_sequence:
        logits = outputs["logits"]
        chances = _append(graph, Op.SOFTMAX, [logits], graph.shape(logits), schema.SoftmaxOptionsT(beta=1.0))
        vectors = {
            "decoded": _best_class(graph, outputs["outputs"]),
            "best": _best_class(graph, logits),
            "chances": _append(graph, Op.REDUCE_MAX, [chances, (1,)], [-1], schema.ReducerOptionsT()),
        }
        outputs = {name: _padded(graph, vector, capacity) for name, vector in vectors.items()}
    graph.set_outputs(outputs)
    return graph.to_bytes()


def _cut_input(graph: Graph, capacity: int) -> None:
    whole, model = graph.find(b"inputs"), graph.operators
    assert whole is not None
    _, *frame = graph.shape(whole)
    zeros, ones = (0,) * len(frame), (1,) * len(frame)
    graph.operators = []
    first = _append(graph, Op.SLICE, [whole, (0, *zeros), (1, *ones)], [1, *ones])
    count = _append(graph, Op.CAST, [_append(graph, Op.RESHAPE, [first, (1,)], [1])], [1], is_integer=True)
    join = schema.ConcatenationOptionsT()
    size = _append(graph, Op.CONCATENATION, [count, tuple(frame)], [1 + len(frame)], join, is_integer=True)
    clip = _append(graph, Op.SLICE, [whole, (1, *zeros), size], graph.shape(whole))
    for operator in model:
        operator.inputs = [clip if index == whole else index for index in operator.inputs]
    graph.operators += model
    graph.set_shape(whole, [1 + capacity, *frame])


def _best_class(graph: Graph, rows: int) -> int:
    options = schema.ArgMaxOptionsT(outputType=schema.TensorType.INT32)
    return _append(graph, Op.CAST, [_append(graph, Op.ARG_MAX, [rows, (1,)], [-1], options, is_integer=True)], [-1])


def _padded(graph: Graph, vector: int, size: int) -> int:
    padding = graph.add_constant(np.full(size, -1, np.float32))
    longer = _append(graph, Op.CONCATENATION, [vector, padding], [-1], schema.ConcatenationOptionsT())
    return _append(graph, Op.SLICE, [longer, (0,), (size,)], [size])


def _append(
    graph: Graph,
    kind: int,
    inputs: list[int | tuple[int, ...]],
    shape: list[int],
    options: Any = None,
    is_integer: bool = False,
) -> int:
    """Add an operator, and return its output. An input is a tensor, or a tuple of integers for a constant."""
    tensors = [graph.add_constant(np.array(each, np.int32)) if isinstance(each, tuple) else each for each in inputs]
    graph.set_shape(output := graph.add_tensor(shape), shape)
    if is_integer:
        graph.tensors[output].type = schema.TensorType.INT32
    graph.operators.append(graph.new_operator(kind, tensors, output, options))
    return output
