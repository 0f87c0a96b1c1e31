"""Storing the weights of a float32 TFLite model in fewer bits, member by member.

TensorFlow's converter can only do so for a whole graph. That would include the constant matrices with which the
feature layers subtract points, whose small differences do not survive 8 bits.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from slr_tf.export.graph import Graph, Op, Operator, round_weights
from slr_tf.export.sparse import store_sparse
from slr_tf.export.static_int8 import Ranges, make_static

Precision = Literal["float32", "float16", "int8"]
# What `auto` chooses among for each member.
Form = Precision | Literal["static int8"]

# Below this, a layer spends more on quantising its input than it saves.
_MIN_INT8_WEIGHTS = 1024
# The first versions of these operators that take int8 weights with float inputs.
_CONV_VERSION, _DENSE_VERSION, _PER_CHANNEL_DENSE_VERSION = 5, 9, 12
_FLOAT16_DEQUANTIZE_VERSION = 3
# The first TFLite with each of those. The other operators that this package adds are no newer than _DENSE_VERSION.
_CONV_RUNTIME, _DENSE_RUNTIME, _PER_CHANNEL_DENSE_RUNTIME = (2, 4, 0), (2, 3, 0), (2, 17, 0)


def quantise(content: bytes, forms: Sequence[Form], ranges: Sequence[Ranges] = (), portable: bool = False) -> bytes:
    """Give each member's dense and convolution weights its form.

    int8 is dynamic range: XNNPACK quantises each layer's input as it runs. Static int8 needs its `ranges`. `portable`
    keeps to what tflite-runtime 2.9.1 knows: one scale for a dense layer and not one per output, and no sparse weights.
    """
    graph = Graph(content)
    for member, form in enumerate(forms):
        if form == "static int8":
            make_static(graph, member, ranges[member])
        for operator, weights in _layers(graph, member, form):
            if form == "float16":
                _store_float16(graph, operator, weights)
            else:
                _store_int8(graph, operator, weights, portable)
    if not portable:
        store_sparse(graph, [operator for member in range(len(forms)) for operator in graph.of_member(member)])
    graph.require_runtime(_DENSE_RUNTIME)
    return graph.to_bytes()


def applied_forms(content: bytes, forms: Sequence[Form]) -> list[Form]:
    """What `quantise` gives each member. One with no layer that can take its form stays in float32."""
    graph = Graph(content)
    return [
        form if form == "static int8" or any(_layers(graph, member, form)) else "float32"
        for member, form in enumerate(forms)
    ]


def _layers(graph: Graph, member: int, form: Form) -> Iterator[tuple[Operator, np.ndarray]]:
    """Those of a member that can take a form, with their weights."""
    for operator in graph.of_member(member):
        if form == "float32" or graph.kind(operator) not in (Op.FULLY_CONNECTED, Op.CONV_2D):
            continue
        if (weights := graph.values(operator.inputs[1])) is None or weights.dtype != np.float32:
            continue
        if form == "float16" or weights.size >= _MIN_INT8_WEIGHTS:
            yield operator, weights


def _store_int8(graph: Graph, operator: Operator, weights: np.ndarray, portable: bool) -> None:
    is_dense = graph.kind(operator) == Op.FULLY_CONNECTED
    operator.inputs[1] = graph.add_constant(*round_weights(weights, None if is_dense and portable else 0))
    if is_dense:
        operator.builtinOptions.asymmetricQuantizeInputs = True
        graph.require_version(operator, _DENSE_VERSION if portable else _PER_CHANNEL_DENSE_VERSION)
        graph.require_runtime(_DENSE_RUNTIME if portable else _PER_CHANNEL_DENSE_RUNTIME)
    else:
        graph.require_version(operator, _CONV_VERSION)
        graph.require_runtime(_CONV_RUNTIME)


def _store_float16(graph: Graph, operator: Operator, weights: np.ndarray) -> None:
    """With an operator that widens the weights again, which XNNPACK runs once when it loads the model."""
    narrow = graph.add_constant(weights.astype(np.float16))
    operator.inputs[1] = wide = graph.add_like(narrow, np.float32)
    graph.operators.insert(0, graph.new_operator(Op.DEQUANTIZE, [narrow], wide, _FLOAT16_DEQUANTIZE_VERSION))
