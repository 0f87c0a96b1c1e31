"""The frames of several clips laid end to end, so that no work is spent on padding."""

from dataclasses import dataclass
from functools import cached_property

import tensorflow as tf


@dataclass(frozen=True)
class Timeline:
    """Clips of `length` [clips] frames. Per-frame values are [total frames, ...], per-clip values [clips, ...].

    An exported graph sees exactly one clip. For that case the methods use plain reductions and broadcasting, which
    TFLite runs far faster than segment operations.
    """

    length: tf.Tensor

    @property
    def is_single(self) -> bool:
        return self.length.shape[0] == 1

    @property
    def count(self) -> tf.Tensor:
        return tf.size(self.length)

    @cached_property
    def start(self) -> tf.Tensor:
        """Each clip's first row."""
        return tf.cumsum(self.length, exclusive=True)

    @cached_property
    def owner(self) -> tf.Tensor:
        """Each frame's clip."""
        return tf.searchsorted(self.start + self.length, tf.range(tf.reduce_sum(self.length)), side="right")

    @cached_property
    def time(self) -> tf.Tensor:
        """Each frame's number within its clip."""
        if self.is_single:
            known = tf.get_static_value(self.length)
            return tf.range(tf.reshape(self.length, []) if known is None else known[0])
        return tf.range(tf.size(self.owner)) - self.per_frame(self.start)

    def per_frame(self, values: tf.Tensor) -> tf.Tensor:
        """Per-clip values in a form that broadcasts against per-frame ones."""
        return values if self.is_single else tf.gather(values, self.owner)

    def sum(self, values: tf.Tensor) -> tf.Tensor:
        """Per-frame values summed within each clip."""
        if self.is_single:
            return tf.reduce_sum(values, axis=0, keepdims=True)
        return tf.math.unsorted_segment_sum(values, self.owner, self.count)

    def total(self, values: tf.Tensor) -> tf.Tensor:
        """Per-frame values [total frames, points, axes] summed over all three within each clip: [clips, 1, 1]."""
        return self.sum(tf.reduce_sum(values, [1, 2], keepdims=True))

    def shift(self, values: tf.Tensor, lag: int) -> tf.Tensor:
        """Per-frame values from `lag` frames earlier (later, if negative); 0 beyond a clip's ends."""
        other_axes = values.shape.rank - 1
        padded = tf.pad(values, [[max(lag, 0), max(-lag, 0)]] + [[0, 0]] * other_axes)
        shifted = padded[:-lag] if lag > 0 else padded[-lag:]
        if self.is_single:
            return shifted
        inside = (self.time >= lag) & (self.time - lag < self.per_frame(self.length))
        return shifted * tf.reshape(tf.cast(inside, values.dtype), [-1] + [1] * other_axes)

    def pad(self, values: tf.Tensor) -> tf.Tensor:
        """Per-frame values as [clips, longest, ...], 0 past each clip's end."""
        if self.is_single:
            return tf.expand_dims(values, 0)
        time = tf.range(tf.reduce_max(self.length))
        rows = tf.where(time < self.length[:, None], self.start[:, None] + time, tf.shape(values)[0])
        return tf.gather(tf.concat([values, tf.zeros([1, *values.shape[1:]], values.dtype)], 0), rows)
