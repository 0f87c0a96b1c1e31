"""Where a model's signs lie in its embedding, and how near to one of them a clip must be."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

MAX_EXAMPLES = 16  # stored for one sign
_RIGHT_ANSWERS_DOUBTED = 0.05
# With the shipped encoder, nine in ten right answers for new signers reach this similarity: a constant, and multiples
# of the logarithms of the examples of each sign and of the number of signs.
_USUAL_SIMILARITY = (0.26, 0.09, 0.035)
# Held shapes have no place or movement to differ in, so all of them are more alike.
_HELD_SHAPE_SIMILARITY = 0.65
# Clips from one sitting are more alike than later ones will be, so they raise that threshold at most halfway.
_MOST_TRUST, _CLIPS_FOR_HALF_TRUST = 0.5, 10


@dataclass(frozen=True)
class KnownSigns:
    """A clip's similarity to a sign is the largest product of its embedding with one of the sign's `examples`.

    Args:
        examples: [signs, examples, width]. A sign with fewer repeats some, and one with none has zeros.
        non_signs: [any number, width], for movements that are no sign, such as raising a hand.
        min_similarity: A clip that is less similar to every sign, or more similar to a non-sign, is doubted.
    """

    examples: Vectors
    non_signs: Vectors
    min_similarity: float

    def similarities(self, embeddings: Vectors) -> Vectors:
        """[..., signs] for embeddings [..., width]."""
        return np.tensordot(embeddings, self.examples, (-1, -1)).max(-1)


def as_examples(embeddings: Vectors) -> Vectors:
    """Each of one sign's embeddings, moved halfway to their centre. A sign's variants stay, and noise shrinks."""
    return (embeddings + unit(embeddings.sum(0))) / 2


def stack_examples(by_sign: Sequence[Vectors], max_rows: int) -> Vectors:
    """[signs, examples, width], with at most `max_rows` examples in all, or else one for each sign."""
    count = max(1, min(max(map(len, by_sign)), MAX_EXAMPLES, max_rows // len(by_sign)))
    return np.stack([np.resize(summarise(each, count), (count, each.shape[1])) for each in by_sign])


def summarise(vectors: Vectors, count: int) -> Vectors:
    """At most `count` vectors. Where there are more, similar ones are replaced by their mean."""
    if len(vectors) <= count:
        return vectors
    from scipy.cluster.vq import kmeans  # not part of an install for prediction alone

    return kmeans(vectors, count, iter=1, rng=0)[0]


def reached_by_most(right: Vectors) -> float:
    """The similarity that nearly all right answers reach, for clips that are not among the examples."""
    return float(np.quantile(right, _RIGHT_ANSWERS_DOUBTED, method="lower")) if len(right) else -1.0


def encoder_min_similarity(counts: Sequence[int], right: Vectors, held_shapes: bool = False) -> float:
    """The threshold for the shipped encoder's embedding, which needs few clips or none to measure it on.

    Args:
        counts: The number of examples of each sign.
        right: As for `reached_by_most`.
        held_shapes: Whether the examples are single pictures.
    """
    if held_shapes:
        return _HELD_SHAPE_SIMILARITY
    examples = min(float(np.median(counts)), MAX_EXAMPLES)
    usual = float(np.dot(_USUAL_SIMILARITY, [1, np.log(examples), np.log(len(counts))]))
    trust = _MOST_TRUST * len(right) / (len(right) + _CLIPS_FOR_HALF_TRUST)
    return usual + trust * max(reached_by_most(right) - usual, 0)


def unit(vectors: Vectors) -> Vectors:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
