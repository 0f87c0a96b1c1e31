"""Storing pruned weights without their zeros."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from scipy.sparse import csr_array

from slr_tf.runtime.graph import LAYERS, Graph, Op, Operator

_MIN_WEIGHTS = 1024
_VECTORS: dict[Any, tuple[int, type]] = {
    np.uint8: (schema.SparseIndexVector.Uint8Vector, schema.Uint8VectorT),
    np.uint16: (schema.SparseIndexVector.Uint16Vector, schema.Uint16VectorT),
    np.int32: (schema.SparseIndexVector.Int32Vector, schema.Int32VectorT),
}


def store_sparse(graph: Graph, operators: Sequence[Operator]) -> None:
    """Store weights sparsely where that saves 20% or more. XNNPACK fills the zeros in again when it loads the model."""
    fillings = []
    narrow = {each.outputs[0]: each.inputs[0] for each in graph.operators if graph.kind(each) == Op.DEQUANTIZE}
    for layer in (each for each in operators if graph.kind(each) in LAYERS):
        index = narrow.get(layer.inputs[1], layer.inputs[1])
        if not graph.is_constant(index) or (weights := graph.constant(index)).size < _MIN_WEIGHTS:
            continue
        if weights.dtype == np.int8 and graph.tensors[layer.inputs[0]].type == schema.TensorType.FLOAT32:
            continue  # XNNPACK refuses sparse weights with dynamic range
        budget = 0.8 * weights.nbytes - np.count_nonzero(weights) * weights.itemsize
        if budget < 0:  # true of every unpruned layer, so the slow indexing below is skipped
            continue
        rows = csr_array(weights.reshape(-1, weights.shape[-1]) != 0)
        (starts_type, starts), (columns_type, columns) = _index_vector(rows.indptr), _index_vector(rows.indices)
        if starts.values.nbytes + columns.values.nbytes > budget:
            continue
        last = schema.DimensionMetadataT(schema.DimensionType.SPARSE_CSR, 0, starts_type, starts, columns_type, columns)
        dense = [schema.DimensionMetadataT(denseSize=size) for size in weights.shape[:-1]]
        tensor, packed = graph.tensors[index], graph.add_constant(weights[weights != 0])
        graph.tensors[packed].shape, graph.tensors[packed].quantization = tensor.shape, tensor.quantization
        graph.tensors[packed].sparsity = schema.SparsityParametersT(list(range(weights.ndim)), None, [*dense, last])
        tensor.buffer = 0
        fillings.append(graph.new_operator(Op.DENSIFY, [packed], index))
    graph.operators = fillings + graph.operators


def _index_vector(indices: np.ndarray) -> tuple[int, Any]:
    """Indices in the narrowest of the schema's vectors that holds them, with that vector's type code."""
    dtype = next(each for each in _VECTORS if indices.max(initial=0) <= np.iinfo(each).max)
    type_code, vector = _VECTORS[dtype]
    return type_code, vector(indices.astype(dtype))
