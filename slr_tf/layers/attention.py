"""Multi-head self-attention, in operations that XNNPACK runs at any sequence length."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from slr_tf.layers.basic import Block, Dense, reshape
from slr_tf.layers.padding import NO_PADDING, Padding

_MASKED_SCORE = -1e4  # as good as minus infinity, and finite in float16


class SelfAttention(Block):
    """[batch, time, hidden_dim] to the same. `scale` defaults to one over the root of a head's width."""

    def __init__(
        self,
        hidden_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        use_bias: bool = True,
        scale: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if hidden_dim % num_heads:
            raise ValueError(f"hidden_dim ({hidden_dim}) must be a multiple of num_heads ({num_heads})")
        self.num_heads, self.head_dim = num_heads, hidden_dim // num_heads
        self.scale = scale or self.head_dim**-0.5
        self.query, self.key, self.value, self.merge = (
            Dense(hidden_dim, use_bias=use_bias, name=name) for name in ("query", "key", "value", "merge")
        )
        self.dropout = keras.layers.Dropout(dropout)

    def call(
        self, frames: tf.Tensor, padding: Padding = NO_PADDING, positions: Any = None, queries: tf.Tensor | None = None
    ) -> tf.Tensor:
        """`frames` and the result are packed by `padding`.

        Given `queries` [batch, n, hidden_dim], only those attend to the frames, and the result has their shape.
        """
        query = padding.unpack(self.query(frames)) if queries is None else self.query(queries)
        key, value = (self.split_heads(padding.unpack(project(frames))) for project in (self.key, self.value))
        scores = self.score(self.split_heads(query), key, positions)
        if padding.valid is not None:
            scores += ops.cast(~padding.valid, scores.dtype)[:, None, None] * _MASKED_SCORE
        mixed = tf.transpose(self.dropout(tf.nn.softmax(scores)) @ value, [0, 2, 1, 3])
        merged = reshape(mixed, ops.shape(query))
        return self.merge(padding.pack(merged) if queries is None else merged)

    def score(self, query: tf.Tensor, key: tf.Tensor, positions: Any) -> tf.Tensor:
        """[batch, heads, queries, keys], before the softmax. Subclasses add what they know of `positions`."""
        return tf.matmul(query * self.scale, key, transpose_b=True)

    def split_heads(self, sequence: tf.Tensor) -> tf.Tensor:
        heads = reshape(sequence, [*ops.shape(sequence)[:2], self.num_heads, self.head_dim])
        return tf.transpose(heads, [0, 2, 1, 3])
