"""Marking the activations that a static-int8 export stores in 8 bits, so that training can round them too."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import tensorflow as tf

Rounding = Callable[[tf.Tensor], tf.Tensor]
# Below this a sigmoid is 0 in 8 bits, so lower inputs are not worth any of the 256 steps.
SIGMOID_FLOOR = -7.0
_rounding: ContextVar[Rounding | None] = ContextVar("rounding", default=None)


@contextmanager
def rounding_by(rounding: Rounding | None) -> Iterator[None]:
    token = _rounding.set(rounding)
    try:
        yield
    finally:
        _rounding.reset(token)


def stored(values: tf.Tensor, gated: bool = False) -> tf.Tensor:
    """`values` themselves, except within `rounding_by`. `gated` says that they go into a SiLU."""
    if (rounding := _rounding.get()) is None:
        return values
    return rounding(tf.maximum(values, SIGMOID_FLOOR) if gated else values)
