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


def round_int8(values: tf.Tensor, before_silu: bool = False) -> tf.Tensor:
    """Round within `rounding_by`, and otherwise do nothing. `before_silu` also cuts off at `SIGMOID_FLOOR`."""
    if (rounding := _rounding.get()) is None:
        return values
    return rounding(tf.maximum(values, SIGMOID_FLOOR) if before_silu else values)
