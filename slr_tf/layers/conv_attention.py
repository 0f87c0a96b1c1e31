"""The block of this library's own networks: convolution over time, and attention with rotary positions."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from slr_tf.layers.attention import SelfAttention
from slr_tf.layers.basic import BatchNormalization, Block, Dense, LayerNormalization, drop_path
from slr_tf.layers.depthwise import TimeConv
from slr_tf.layers.padding import Padding


class ConvAttentionBlock(Block):
    """A convolution branch and, unless `num_heads` is 0, attention and feed-forward branches, on packed frames."""

    def __init__(
        self,
        hidden_dim: int,
        intermediate_dim: int,
        num_heads: int,
        kernel_size: int,
        dropout: float,
        drops_paths: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.conv_widen = Dense(intermediate_dim, activation="silu", name="conv_widen")
        self.conv = TimeConv(kernel_size, name="conv")
        self.conv_norm = BatchNormalization(momentum=0.9, name="conv_norm")
        self.conv_narrow = Dense(hidden_dim, name="conv_narrow")
        self.dropout = drop_path(dropout) if drops_paths else keras.layers.Dropout(dropout)
        self.attends = num_heads > 0
        if self.attends:
            self.attention_norm = LayerNormalization("attention_norm")
            self.attention = RotaryAttention(hidden_dim, num_heads, name="attention")
            self.widen_norm = LayerNormalization("widen_norm")
            self.widen = Dense(intermediate_dim, activation="silu", name="widen")
            self.narrow = Dense(hidden_dim, name="narrow")

    def call(self, frames: tf.Tensor, padding: Padding, positions: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        convolved = padding.pack(self.conv(padding.unpack(self.conv_widen(frames))))
        frames += self.dropout(self.conv_narrow(self.conv_norm(convolved)))
        if self.attends:
            frames += self.dropout(self.attention(self.attention_norm(frames), padding=padding, positions=positions))
            frames += self.dropout(self.narrow(self.widen(self.widen_norm(frames))))
        return frames


class RotaryAttention(SelfAttention):
    """Turns queries and keys by angles that grow with time, so that scores depend on distance (Su et al., 2021)."""

    def score(self, query: tf.Tensor, key: tf.Tensor, positions: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        cos, sin = (ops.cast(table, query.dtype) for table in positions)

        def turned(heads: tf.Tensor, scale: float) -> tf.Tensor:
            # An export of a known length folds the scale into the tables.
            return heads * (cos * scale) + tf.concat(tf.split(heads, 2, -1)[::-1], -1) * (sin * scale)

        return tf.matmul(turned(query, self.scale), turned(key, 1.0), transpose_b=True)


def rotary_positions(length: tf.Tensor, head_dim: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Cosines and signed sines, each [length, head_dim]."""
    rates = 1000.0 ** -np.linspace(0, 1, head_dim // 2, endpoint=False, dtype=np.float32)
    angles = tf.reshape(tf.cast(tf.range(length), tf.float32), [-1, 1]) * np.concatenate([-rates, rates])
    return tf.cos(angles), tf.sin(angles)
