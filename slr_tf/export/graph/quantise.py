"""Storing the weights of a float32 TFLite model in fewer bits, member by member.

TensorFlow's converter can only do so for a whole graph. That would include the constant matrices with which the
feature layers subtract points, whose small differences do not survive 8 bits.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from slr_tf.export.graph.sparse import store_sparse
from slr_tf.export.graph.static_int8 import Ranges, make_static
from slr_tf.runtime.graph import Graph, Op, Operator, round_weights

Precision = Literal["float32", "float16", "int8"]
# A user can ask for a Precision. Only `auto` chooses static int8.
MemberPrecision = Precision | Literal["static int8"]

# Below this, a layer spends more on quantising its input than it saves.
_MIN_INT8_WEIGHTS = 1024
# The first operator version that takes int8 weights with float inputs, and the first TFLite that has that version.
_INT8_CONV = 5, (2, 4, 0)
_INT8_DENSE = 9, (2, 3, 0)
_INT8_DENSE_PER_CHANNEL = 12, (2, 17, 0)
# Runs every other operator that this package adds.
_BASE_RUNTIME = (2, 3, 0)


def quantise(
    content: bytes, precisions: Sequence[MemberPrecision], ranges: Sequence[Ranges] = (), portable: bool = False
) -> tuple[bytes, list[MemberPrecision]]:
    """Store each member's dense and convolution weights in its precision.

    Args:
        content: A float32 model.
        precisions: One for each member. "int8" is dynamic range: XNNPACK quantises each layer's input as it runs.
        ranges: Each member's activation ranges, which static int8 needs.
        portable: Keep to what tflite-runtime 2.9.1 supports: one scale per dense layer, and no sparse weights.

    Returns:
        The new model, and the precision that each member got. One with no suitable layer stays in float32.
    """
    graph = Graph(content)
    applied: list[MemberPrecision] = ["float32"] * len(precisions)
    for member, precision in enumerate(precisions):
        if precision == "static int8":
            make_static(graph, member, ranges[member])
            applied[member] = precision
        for operator, weights in graph.layers(graph.of_member(member)):
            if precision == "float32" or weights.dtype != np.float32:
                continue
            if precision == "float16":
                operator.inputs[1] = graph.widen(graph.add_constant(weights.astype(np.float16)))
                applied[member] = precision
            elif weights.size >= _MIN_INT8_WEIGHTS:
                _store_int8(graph, operator, weights, portable)
                applied[member] = precision
    if not portable:
        store_sparse(graph, [operator for member in range(len(precisions)) for operator in graph.of_member(member)])
    graph.require_runtime(_BASE_RUNTIME)
    return graph.to_bytes(), applied


def _store_int8(graph: Graph, operator: Operator, weights: np.ndarray, portable: bool) -> None:
    is_dense = graph.kind(operator) == Op.FULLY_CONNECTED
    operator.inputs[1] = graph.add_constant(*round_weights(weights, None if is_dense and portable else 0))
    version, runtime = _INT8_CONV
    if is_dense:
        operator.builtinOptions.asymmetricQuantizeInputs = True
        version, runtime = _INT8_DENSE if portable else _INT8_DENSE_PER_CHANNEL
    graph.require_version(operator, version)
    graph.require_runtime(runtime)
