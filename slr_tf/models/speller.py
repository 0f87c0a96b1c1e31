"""The default fingerspelling network: small, at half the frame rate, and at the clip's true length."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from pydantic import PositiveInt

from slr_tf.models.attention import SelfAttention
from slr_tf.models.depthwise import TimeConv
from slr_tf.models.layers import BatchNormalization, Block, Dense, DropoutRate, LayerNormalization
from slr_tf.models.padding import Padding, blank_padding


@keras.saving.register_keras_serializable("slr_tf")
class Speller(Block):
    """Features [batch, time, width] to logits for every `stride`-th frame, and to those halfway for interCTC.

    Every layer convolves over time, and every third also attends, with rotary positions. The second half is told the
    first half's probabilities (self-conditioned CTC; Nozaki and Komatsu, 2021), so it can mend a letter from its
    neighbours.
    """

    def __init__(
        self,
        num_classes: int,
        num_layers: PositiveInt = 6,
        hidden_dim: PositiveInt = 128,
        intermediate_dim: PositiveInt = 256,
        num_heads: PositiveInt = 4,
        kernel_size: PositiveInt = 15,
        stride: PositiveInt = 2,
        dropout: DropoutRate = 0.1,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.stride, self.head_dim = stride, hidden_dim // num_heads
        self.embed = Dense(hidden_dim, activation="silu", name="embed")
        self.embed_conv = TimeConv(2 * stride - 1, name="embed_conv")
        self.embed_norm = BatchNormalization(momentum=0.9, name="embed_norm")
        self.blocks = [
            SpellerBlock(
                hidden_dim,
                intermediate_dim,
                num_heads * (number % 3 == 2),
                kernel_size,
                dropout,
                name=f"block_{number}",
            )
            for number in range(num_layers)
        ]
        self.output_norm = LayerNormalization("output_norm")
        self.classifier = Dense(num_classes, name="classifier")
        self.condition = Dense(hidden_dim, use_bias=False, name="classifier_feedback")

    def call(self, features: tf.Tensor, mask: tf.Tensor | None = None) -> tuple[tf.Tensor, tf.Tensor]:
        padding = Padding(mask)
        embedded = self.embed_conv(padding.unpack(self.embed(padding.pack(features))))[:, :: self.stride]
        padding = Padding(None if mask is None else mask[:, :: self.stride])
        positions = rotary_positions(tf.shape(embedded)[1], self.head_dim)
        frames = self.embed_norm(padding.pack(embedded))
        for number, block in enumerate(self.blocks):
            if number == len(self.blocks) // 2:
                midway = self.classifier(self.output_norm(frames))
                frames += self.condition(tf.nn.softmax(midway))
            frames = block(frames, padding=padding, positions=positions)
        return blank_padding(self.classifier(self.output_norm(frames)), padding), blank_padding(midway, padding)


class SpellerBlock(Block):
    """A convolution branch and, unless `num_heads` is 0, attention and feed-forward branches, on packed frames."""

    def __init__(
        self, hidden_dim: int, intermediate_dim: int, num_heads: int, kernel_size: int, dropout: float, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.conv_widen = Dense(intermediate_dim, activation="silu", name="conv_widen")
        self.conv = TimeConv(kernel_size, name="conv")
        self.conv_norm = BatchNormalization(momentum=0.9, name="conv_norm")
        self.conv_narrow = Dense(hidden_dim, name="conv_narrow")
        self.dropout = keras.layers.Dropout(dropout)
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
        query, key = (heads * cos + tf.concat(tf.split(heads, 2, -1)[::-1], -1) * sin for heads in (query, key))
        return super().score(query, key, None)


def rotary_positions(length: tf.Tensor, head_dim: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Cosines and signed sines, each [length, head_dim]."""
    rates = 1000.0 ** -np.linspace(0, 1, head_dim // 2, endpoint=False, dtype=np.float32)
    angles = tf.reshape(tf.cast(tf.range(length), tf.float32), [-1, 1]) * np.concatenate([-rates, rates])
    return tf.cos(angles), tf.sin(angles)
