"""A converted TFLite model, opened for editing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils
from numpy.typing import NDArray

from slr_tf.tasks.metadata import MARK

Op = schema.BuiltinOperator
Operator: TypeAlias = schema.OperatorT
Version: TypeAlias = tuple[int, ...]
LAYERS = (Op.FULLY_CONNECTED, Op.CONV_2D)
_TYPES: dict[np.dtype, int] = {
    np.dtype(np.float32): schema.TensorType.FLOAT32,
    np.dtype(np.float16): schema.TensorType.FLOAT16,
    np.dtype(np.int32): schema.TensorType.INT32,
    np.dtype(np.int8): schema.TensorType.INT8,
}
_SCOPE = re.compile(rb"ensemble_member_\d+_network[^;]*")
_FLOAT16_DEQUANTIZE_VERSION = 3
_DTYPES = {kind: dtype for dtype, kind in _TYPES.items()}


def member_scope(number: int) -> str:
    """The name scope of a member's network, by which export finds its operations. Preprocessing lies outside it."""
    return f"ensemble_member_{number}_network"


class Graph:
    """A model's main graph. Tensors are referred to by index, and `operators` run in order."""

    def __init__(self, content: bytes) -> None:
        self._model = flatbuffer_utils.read_model_from_bytearray(bytearray(content))
        self._main = self._model.subgraphs[0]
        (entry,) = (each for each in self._model.metadata if each.name == b"min_runtime_version")
        self._runtime_buffer = self._model.buffers[entry.buffer]
        self.tensors: list[schema.TensorT] = self._main.tensors
        self.operators: list[Operator] = self._main.operators
        self.outputs: list[int] = list(self._main.outputs)
        for operator in self.operators:
            operator.inputs, operator.outputs = list(operator.inputs), list(operator.outputs)

    @property
    def named_outputs(self) -> dict[str, int]:
        return {end.name.decode(): int(end.tensorIndex) for end in self._model.signatureDefs[0].outputs}

    def find(self, name: bytes) -> int | None:
        return next((index for index, tensor in enumerate(self.tensors) if tensor.name == name), None)

    def kind(self, operator: Operator) -> int:
        return self._model.operatorCodes[operator.opcodeIndex].builtinCode

    def of_member(self, number: int) -> list[Operator]:
        """The operators of one member's network, without its preprocessing."""
        scope = member_scope(number).encode()
        return [operator for operator in self.operators if scope in self.tensors[operator.outputs[0]].name]

    def layers(self, operators: Iterable[Operator]) -> Iterator[tuple[Operator, NDArray[Any]]]:
        """The dense and convolution operators among `operators`, with their weights."""
        for operator in operators:
            if self.kind(operator) in LAYERS and self.is_constant(operator.inputs[1]):
                yield operator, self.constant(operator.inputs[1])

    def readers(self) -> dict[int, list[Operator]]:
        """For each tensor, the operators that read it."""
        found = defaultdict(list)
        for operator in self.operators:
            for index in operator.inputs:
                found[index].append(operator)
        return found

    def is_constant(self, index: int) -> bool:
        """An index of -1 stands for an optional input that is absent."""
        return index >= 0 and self._model.buffers[self.tensors[index].buffer].data is not None

    def constant(self, index: int) -> NDArray[Any]:
        tensor = self.tensors[index]
        return np.frombuffer(self._model.buffers[tensor.buffer].data, _DTYPES[tensor.type]).reshape(tensor.shape)

    def shape(self, index: int) -> list[int]:
        """A tensor's shape, with -1 for a size that depends on the clip."""
        tensor = self.tensors[index]
        sizes = tensor.shape if tensor.shapeSignature is None else tensor.shapeSignature
        return [] if sizes is None else list(map(int, sizes))

    def set_shape(self, index: int, shape: list[int]) -> None:
        self.tensors[index].shapeSignature, self.tensors[index].shape = shape, list(map(abs, shape))

    def add_constant(self, values: NDArray[Any], scales: NDArray[Any] | None = None, axis: int = 0) -> int:
        """`scales` are those of quantised values: one, or one for each position along `axis`."""
        self._model.buffers.append(schema.BufferT(data=values.ravel().view(np.uint8)))
        tensor = schema.TensorT(shape=list(values.shape), type=_TYPES[values.dtype], name=b"constant")
        tensor.buffer = len(self._model.buffers) - 1
        if scales is not None:
            tensor.quantization = quantization(scales.ravel(), np.zeros(scales.size, np.int64), axis)
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def add_integers(self, values: object) -> int:
        return self.add_constant(np.array(values, np.int32))

    def add_tensor(self, shape: list[int]) -> int:
        """A computed float32 tensor."""
        self.tensors.append(schema.TensorT(shape=shape, type=schema.TensorType.FLOAT32, name=b"computed"))
        return len(self.tensors) - 1

    def widen(self, constant: int) -> int:
        """A float16 constant as float32. XNNPACK runs this operator once, when it loads the model."""
        wide = self.add_tensor(self.shape(constant))
        self.operators.insert(
            0, self.new_operator(Op.DEQUANTIZE, [constant], wide, version=_FLOAT16_DEQUANTIZE_VERSION)
        )
        return wide

    def add_like(self, index: int, dtype: type | None = None) -> int:
        """A computed tensor of the same shape and name, and unless `dtype` is given of the same type."""
        other = self.tensors[index]
        tensor = schema.TensorT(shape=other.shape, shapeSignature=other.shapeSignature, name=other.name)
        tensor.type = _TYPES[np.dtype(dtype)] if dtype else other.type
        tensor.quantization = None if dtype else other.quantization
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def new_operator(
        self, kind: int, inputs: list[int], output: int, options: Any = None, version: int = 1
    ) -> Operator:
        """An operator with `options` such as `schema.AddOptionsT()`. The caller inserts it into `operators`."""
        codes = self._model.operatorCodes
        if kind not in (kinds := [code.builtinCode for code in codes]):
            legacy = min(kind, Op.PLACEHOLDER_FOR_GREATER_OP_CODES)
            codes.append(schema.OperatorCodeT(deprecatedBuiltinCode=legacy, builtinCode=kind))
        operator = Operator(opcodeIndex=[*kinds, kind].index(kind), inputs=inputs, outputs=[output])
        if options is not None:
            operator.builtinOptions = options
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
        self.require_version(operator, version)
        return operator

    def require_version(self, operator: Operator, version: int) -> None:
        """Raise the operator's version, so that a runtime that is too old for it gives a clear error."""
        code = self._model.operatorCodes[operator.opcodeIndex]
        code.version = max(code.version, version)

    @property
    def runtime(self) -> Version:
        """The oldest TFLite that the file declares. The converter sets it, for the operators that it wrote."""
        return tuple(map(int, re.findall(rb"\d+", bytes(self._runtime_buffer.data))))

    def require_runtime(self, version: Version) -> None:
        text = dotted(max(self.runtime, version))
        self._runtime_buffer.data = np.frombuffer(text.encode().ljust(16, b"\0"), np.uint8)

    def mark(self) -> None:
        """Add a mark near the start of the file, by which `convert` recognises even a truncated export."""
        self._model.metadata.append(schema.MetadataT(MARK, 0))

    def set_signature(self, input_name: str, output_names: list[str]) -> None:
        def ends(names: list[str], indices: list[int]) -> list[schema.TensorMapT]:
            return [schema.TensorMapT(name.encode(), index) for name, index in zip(names, indices, strict=True)]

        inputs, outputs = ends([input_name], self._main.inputs), ends(output_names, self.outputs)
        self._model.signatureDefs = [schema.SignatureDefT(inputs, outputs, b"serving_default")]
        for end in (*inputs, *outputs):  # for bindings that know no signatures
            self.tensors[end.tensorIndex].name = end.name

    def set_outputs(self, outputs: dict[str, int]) -> None:
        """Replace the named outputs, and drop the operators that none of them needs."""
        names = sorted(outputs)
        self._main.outputs = self.outputs = [outputs[name] for name in names]
        self.set_signature(self._model.signatureDefs[0].inputs[0].name.decode(), names)
        needed = set(self.outputs)
        for operator in reversed(self.operators):
            if needed.intersection(operator.outputs):
                needed.update(operator.inputs)
        self.operators = [operator for operator in self.operators if needed.intersection(operator.outputs)]

    def to_bytes(self) -> bytes:
        """Serialise the model, dropping unused tensors and shortening names. The graph cannot be edited afterwards."""
        main, (signature,) = self._main, self._model.signatureDefs
        main.operators = self.operators
        lists = [each for operator in self.operators for each in (operator.inputs, operator.outputs)]
        used = sorted({*main.inputs, *main.outputs, *(index for each in lists for index in each)} - {-1})
        places = {index: place for place, index in enumerate(used)} | {-1: -1}
        for each in lists:
            each[:] = map(places.__getitem__, each)
        main.inputs, main.outputs = ([places[index] for index in ends] for ends in (main.inputs, main.outputs))
        for end in (*signature.inputs, *signature.outputs):
            end.tensorIndex = places[end.tensorIndex]
        main.tensors = [self.tensors[index] for index in used]
        for tensor in main.tensors:
            tensor.name = b"".join(_SCOPE.findall(tensor.name)[:1]) or tensor.name.partition(b";")[0]

        holders = [*(tensor for each in self._model.subgraphs for tensor in each.tensors), *self._model.metadata]
        for index in set(range(len(self._model.buffers))) - {holder.buffer for holder in holders}:
            self._model.buffers[index].data = None
        return bytes(flatbuffer_utils.convert_object_to_bytearray(self._model))


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


def quantization(scales: Any, zero_points: Any, axis: int = 0) -> schema.QuantizationParametersT:
    return schema.QuantizationParametersT(
        scale=np.array(scales, np.float32), zeroPoint=np.array(zero_points, np.int64), quantizedDimension=axis
    )


def round_weights(weights: NDArray[np.float32], axis: int | None) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """The weights as int8, and their scales: one per position along `axis`, or a single one if it is None."""
    others = tuple(each for each in range(weights.ndim) if each != axis)
    scales = np.maximum(np.abs(weights).max(others, keepdims=True), 1e-20) / 127
    return np.round(weights / scales).astype(np.int8), scales
