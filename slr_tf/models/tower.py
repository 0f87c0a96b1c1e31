"""The stack of blocks that the sign networks and the sign encoder are made of."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from slr_tf.layers.basic import BatchNormalization, Block, Dense, LayerNormalization
from slr_tf.layers.conv_attention import ConvAttentionBlock, rotary_positions
from slr_tf.layers.depthwise import TimeConv
from slr_tf.layers.padding import NO_PADDING


class Tower(Block):
    """Features to an embedding, which `classify` turns into logits unless there are no classes.

    The same dense layers read both sides. At half the frame rate, every block then convolves, and every second attends.
    """

    def __init__(
        self,
        num_classes: int,
        num_layers: int,
        hidden_dim: int,
        intermediate_dim: int,
        num_heads: int,
        kernel_size: int,
        dropout: float,
        head_dropout: float,
        cosine_scale: float,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if hidden_dim % (2 * num_heads):
            raise ValueError(f"hidden_dim ({hidden_dim}) must be a multiple of twice num_heads ({num_heads})")
        self.head_dim, self.cosine_scale = hidden_dim // num_heads, cosine_scale
        self.side_widen = Dense(hidden_dim, activation="silu", name="side_widen")
        self.side_narrow = Dense(hidden_dim // 2, name="side_narrow")
        self.embed_conv = TimeConv(3, name="embed_conv")
        self.embed_norm = BatchNormalization(momentum=0.9, name="embed_norm")
        heads_by_block = [num_heads if number % 2 else 0 for number in range(num_layers)]
        self.blocks = [
            ConvAttentionBlock(
                hidden_dim, intermediate_dim, heads, kernel_size, dropout, drops_paths=True, name=f"block_{number}"
            )
            for number, heads in enumerate(heads_by_block)
        ]
        self.output_norm = LayerNormalization("output_norm")
        self.head = Dense(intermediate_dim, activation="silu", name="head")
        self.head_norm = BatchNormalization(momentum=0.9, name="head_norm")
        self.dropout = keras.layers.Dropout(head_dropout)
        if num_classes:
            classifier = CosineDense if cosine_scale else Dense
            self.classifier = classifier(num_classes, use_bias=False, name=f"{self.name}_classifier")

    def call(self, features: tf.Tensor) -> tf.Tensor:
        sides = self.side_narrow(self.side_widen(features))
        frames = tf.reshape(sides, [-1, sides.shape[1], 2 * sides.shape[-1]])
        # Every second frame, as half of each pair: XNNPACK has no slice with a stride.
        pairs = tf.reshape(self.embed_conv(frames), [-1, frames.shape[1] // 2, 2 * frames.shape[2]])
        frames = self.embed_norm(pairs[..., : frames.shape[2]])
        positions = rotary_positions(frames.shape[1], self.head_dim)
        for block in self.blocks:
            frames = block(frames, padding=NO_PADDING, positions=positions)
        return self.head_norm(ops.mean(self.head(self.output_norm(frames)), 1))

    def classify(self, embedding: tf.Tensor) -> tf.Tensor:
        return self.classifier(self.dropout(embedding)) * (self.cosine_scale or 1.0)


class CosineDense(keras.layers.Dense):
    """The cosine between its input and each column of its kernel."""

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        # Not `ops.normalize`, which becomes an operator that XNNPACK lacks.
        unit = inputs * ops.rsqrt(ops.mean(inputs * inputs, -1, keepdims=True) + 1e-6) * inputs.shape[-1] ** -0.5
        return unit @ ops.normalize(self.kernel, axis=0)
