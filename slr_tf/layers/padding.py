"""Skipping the padding of a batch of sequences."""

import tensorflow as tf
from keras import ops

from slr_tf.layers.internals import is_under_xla


class Padding:
    """Moves between sequences [batch, time, width] and their real frames alone, [1, frames, width].

    Layers that treat each frame by itself run on the packed form, where half or more of the work is gone and
    BatchNorm sees no padding. Without a mask, and under XLA, which wants fixed shapes, the two forms are the same.

    Args:
        valid: The mask [batch, time], true for real frames; or None if there is no padding.
    """

    def __init__(self, valid: tf.Tensor | None = None) -> None:
        self.valid = valid
        self._cells = None if valid is None or is_under_xla() else tf.where(valid)

    def pack(self, sequences: tf.Tensor) -> tf.Tensor:
        return sequences if self._cells is None else tf.gather_nd(sequences, self._cells)[None]

    def unpack(self, frames: tf.Tensor) -> tf.Tensor:
        """The padding comes back as zeros."""
        if self.valid is None:
            return frames
        if self._cells is None:
            return frames * ops.cast(self.valid, frames.dtype)[..., None]
        shape = [*ops.shape(self.valid), frames.shape[-1]]
        return tf.scatter_nd(self._cells, tf.squeeze(frames, 0), tf.cast(shape, tf.int64))


NO_PADDING = Padding()
