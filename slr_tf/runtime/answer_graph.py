"""The end of a sign model's graph: from logits and an embedding to probabilities and doubt.

It is added to the converted file, not written in TensorFlow, so that `teach` can replace it without TensorFlow.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from slr_tf.runtime.graph import Graph, Op
from slr_tf.runtime.known_signs import KnownSigns
from slr_tf.tasks.glimpses import GLIMPSE_FRAMES
from slr_tf.tasks.signs import DOUBTS
from slr_tf.tasks.task import Calibration

# A taught sign's logit is its similarity times this.
SIMILARITY_SCALE = 18.0
_EXAMPLES, _NON_SIGNS, _CLASSIFIER = b"sign_examples", b"non_signs", b"classifier_logits"
_KEPT_OUTPUTS = ("embedding", "hand_frames", "hand_seen")
_NEVER = -1e4
_OPTIONS = {Op.ADD: schema.AddOptionsT, Op.SUB: schema.SubOptionsT, Op.MUL: schema.MulOptionsT}


def add_answers(content: bytes, calibration: Calibration, known: KnownSigns | None) -> bytes:
    """Finish a converted model, whose `outputs` are its classifier's logits."""
    graph = Graph(content)
    builder = _Builder(graph)
    logits = graph.named_outputs["outputs"]
    compared = builder.compare(known) if known else {}
    return builder.finish(logits, compared, calibration, known)


def replace_answers(
    graph: Graph, calibration: Calibration, known: KnownSigns, taught: Collection[int], classifier_temperature: float
) -> bytes:
    """Answer by similarity, in place of the graph's present answers.

    Args:
        graph: An export that has an embedding.
        calibration: That of the new model.
        known: All its signs, with the graph's own first.
        taught: The signs that have taught examples. If there are others, the graph's classifier still ranks those.
        classifier_temperature: Divides that classifier's logits.
    """
    builder, count = _Builder(graph), len(known.examples)
    compared = builder.compare(known)
    if not count:
        return builder.write(compared)
    logits = builder.apply(Op.MUL, compared["similarities"], SIMILARITY_SCALE)
    if len(taught) < count:
        own = graph.find(_CLASSIFIER)
        if own is None:
            own = builder.apply(Op.MUL, graph.named_outputs["outputs"], 1 / classifier_temperature)
            graph.tensors[own].name = _CLASSIFIER
        (trained,) = graph.shape(own)
        # The classifier's best sign gets the logit of the most similar of its signs.
        best = builder.largest(builder.apply(Op.ADD, logits, _NEVER * (np.arange(count) >= trained)))
        ranked = builder.apply(Op.ADD, own, builder.apply(Op.SUB, best, builder.largest(own)))
        if trained < count:
            ranked = builder.join([ranked, builder.constant(np.full(count - trained, _NEVER))])
        untaught = _NEVER * ~np.isin(range(count), list(taught))
        logits = builder.apply(Op.MAXIMUM, ranked, builder.apply(Op.ADD, logits, untaught))
    return builder.finish(logits, compared, calibration, known)


def read_known_signs(graph: Graph, signs: int, min_similarity: float) -> KnownSigns:
    """What `compare` stored, in a graph that has an embedding."""
    (width,) = graph.shape(graph.named_outputs["embedding"])
    examples, non_signs = (
        np.zeros((0, width), np.float32) if (index := graph.find(name)) is None else graph.constant(index)
        for name in (_EXAMPLES, _NON_SIGNS)
    )
    examples = examples.reshape(signs, len(examples) // max(signs, 1), width)
    return KnownSigns(examples.astype(np.float32), non_signs.astype(np.float32), min_similarity)


class _Builder:
    """Appends operators to a graph. An int is a tensor; a float or an array becomes a constant."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._ends = graph, graph.named_outputs

    def compare(self, known: KnownSigns) -> dict[str, int]:
        """The embedding's `similarities` to the signs, and its `non_sign` similarity."""
        compared = {}
        if known.examples.size:
            compared["similarities"] = self._best_products(known.examples, _EXAMPLES)
        if known.non_signs.size:
            compared["non_sign"] = self._best_products(known.non_signs[None], _NON_SIGNS)
        return compared

    def finish(
        self, logits: int, compared: dict[str, int], calibration: Calibration, known: KnownSigns | None
    ) -> bytes:
        shape = self._graph.shape(logits)
        probabilities = self._add(
            Op.SOFTMAX,
            [self.apply(Op.MUL, logits, 1 / calibration.temperature)],
            shape,
            schema.SoftmaxOptionsT(beta=1.0),
        )
        top, frames = self.largest(probabilities), self._ends["hand_frames"]
        # Each reason for doubt holds where its margin is positive.
        is_glimpse = self.apply(Op.SUB, GLIMPSE_FRAMES + 0.5, frames)
        is_unsure = self.apply(Op.SUB, calibration.glimpse_threshold + 1e-6, top)
        margins = [
            ("low probability", self.apply(Op.SUB, float(calibration.threshold), top)),
            ("too few frames", self.apply(Op.MINIMUM, is_glimpse, is_unsure)),
            ("no hands", self.apply(Op.SUB, 0.5, frames)),
        ]
        if known:
            floor = float(known.min_similarity)
            least = self.apply(Op.MAXIMUM, compared["non_sign"], floor) if "non_sign" in compared else floor
            margins.append(("not a known sign", self.apply(Op.SUB, least, self.largest(compared["similarities"]))))
        if calibration.ignored:
            side = np.where(np.isin(range(shape[0]), calibration.ignored), 1, -1)
            ignored, wanted = (self.largest(self.apply(Op.MUL, probabilities, each)) for each in (side, -side))
            margins.append(("not a known sign", self.apply(Op.SUB, ignored, wanted)))
        steep = self.apply(Op.MUL, self.join([margin for _, margin in margins]), 1e20)
        codes = self.apply(Op.MINIMUM, steep, np.array([DOUBTS.index(reason) for reason, _ in margins]))
        doubt = self.apply(Op.MAXIMUM, self.largest(codes), 0.0)
        return self.write(compared | {"outputs": logits, "probabilities": probabilities, "doubt": doubt})

    def write(self, outputs: dict[str, int]) -> bytes:
        self._graph.set_outputs({name: self._ends[name] for name in _KEPT_OUTPUTS if name in self._ends} | outputs)
        return self._graph.to_bytes()

    def constant(self, values: Any) -> int:
        return self._graph.add_constant(np.array(values, np.float32).reshape(-1))

    def apply(self, kind: int, *operands: Any) -> int:
        """An elementwise operator on two vectors."""
        inputs = [each if isinstance(each, int) else self.constant(each) for each in operands]
        options = _OPTIONS[kind]() if kind in _OPTIONS else None
        return self._add(kind, inputs, max(map(self._graph.shape, inputs)), options)

    def largest(self, tensor: int) -> int:
        """Along the last axis. Of a vector, that is [1]."""
        *shape, _ = self._graph.shape(tensor)
        options = schema.ReducerOptionsT(keepDims=not shape)
        return self._add(Op.REDUCE_MAX, [tensor, self._graph.add_integers([len(shape)])], shape or [1], options)

    def join(self, vectors: list[int]) -> int:
        size = sum(self._graph.shape(each)[0] for each in vectors)
        return self._add(Op.CONCATENATION, vectors, [size], schema.ConcatenationOptionsT(axis=0))

    def _best_products(self, groups: np.ndarray, name: bytes) -> int:
        count, size, width = groups.shape
        stored = self._graph.add_constant(groups.reshape(-1, width).astype(np.float16))
        self._graph.tensors[stored].name = name
        rows = self._graph.widen(stored)
        embedding = self._reshape(self._ends["embedding"], [1, width])
        products = self._add(
            Op.FULLY_CONNECTED, [embedding, rows, -1], [1, count * size], schema.FullyConnectedOptionsT(), 6
        )
        return self.largest(self._reshape(products, [count, size]))

    def _reshape(self, tensor: int, shape: list[int]) -> int:
        return self._add(Op.RESHAPE, [tensor, self._graph.add_integers(shape)], shape)

    def _add(self, kind: int, inputs: list[int], shape: list[int], options: Any = None, version: int = 1) -> int:
        output = self._graph.add_tensor(shape)
        self._graph.operators.append(self._graph.new_operator(kind, inputs, output, options, version))
        return output
