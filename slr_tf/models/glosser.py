"""The default isolated-sign network: small enough to train on a laptop, from a dozen clips of each sign."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops
from pydantic import NonNegativeFloat, PositiveInt

from slr_tf.layers.basic import BatchNormalization, Block, Dense, DropoutRate, LayerNormalization
from slr_tf.layers.conv_attention import ConvAttentionBlock, rotary_positions
from slr_tf.layers.depthwise import TimeConv
from slr_tf.layers.padding import NO_PADDING


@keras.saving.register_keras_serializable("slr_tf")
class Glosser(Block):
    """Features [batch, an even time, 2 sides, width] to the mean logits of some towers, and to each tower's own.

    The towers start from different weights and each has its own loss, so they make different mistakes.
    """

    def __init__(
        self,
        num_classes: int,
        num_towers: PositiveInt = 2,
        num_layers: PositiveInt = 4,
        hidden_dim: PositiveInt = 128,
        intermediate_dim: PositiveInt = 256,
        num_heads: PositiveInt = 4,
        kernel_size: PositiveInt = 7,
        dropout: DropoutRate = 0.1,
        head_dropout: DropoutRate = 0.3,
        cosine_scale: NonNegativeFloat = 16.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if hidden_dim % (2 * num_heads):
            raise ValueError(f"hidden_dim ({hidden_dim}) must be a multiple of twice num_heads ({num_heads})")
        sizes = num_classes, num_layers, hidden_dim, intermediate_dim, num_heads, kernel_size
        self.towers = [
            Tower(*sizes, dropout, head_dropout, cosine_scale, name=f"tower_{number}") for number in range(num_towers)
        ]

    def call(self, features: tf.Tensor) -> tuple[tf.Tensor, ...]:
        logits = [tower(features) for tower in self.towers]
        return sum(logits[1:], logits[0]) / len(logits), *logits


class Tower(Block):
    """One encoder reads both sides. At half the frame rate, every layer then convolves and every second also attends.

    A logit is `cosine_scale` times the cosine between the clip and its class, or with 0 a plain dense output.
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
        self.head_dim, self.cosine_scale = hidden_dim // num_heads, cosine_scale
        self.side_widen = Dense(hidden_dim, activation="silu", name="side_widen")
        self.side_narrow = Dense(hidden_dim // 2, name="side_narrow")
        self.embed_conv = TimeConv(3, name="embed_conv")
        self.embed_norm = BatchNormalization(momentum=0.9, name="embed_norm")
        self.blocks = [
            ConvAttentionBlock(
                hidden_dim,
                intermediate_dim,
                num_heads * (number % 2),
                kernel_size,
                dropout,
                drops_paths=True,
                name=f"block_{number}",
            )
            for number in range(num_layers)
        ]
        self.output_norm = LayerNormalization("output_norm")
        self.head = Dense(intermediate_dim, activation="silu", name="head")
        self.head_norm = BatchNormalization(momentum=0.9, name="head_norm")
        self.dropout = keras.layers.Dropout(head_dropout)
        self.classifier = (CosineDense if cosine_scale else Dense)(num_classes, use_bias=False, name="classifier")

    def call(self, features: tf.Tensor) -> tf.Tensor:
        sides = self.side_narrow(self.side_widen(features))
        frames = tf.reshape(sides, [-1, sides.shape[1], 2 * sides.shape[-1]])
        # Every second frame, as half of each pair: XNNPACK has no slice with a stride.
        pairs = tf.reshape(self.embed_conv(frames), [-1, frames.shape[1] // 2, 2 * frames.shape[2]])
        frames = self.embed_norm(pairs[..., : frames.shape[2]])
        positions = rotary_positions(frames.shape[1], self.head_dim)
        for block in self.blocks:
            frames = block(frames, padding=NO_PADDING, positions=positions)
        pooled = self.head_norm(ops.mean(self.head(self.output_norm(frames)), 1))
        return self.classifier(self.dropout(pooled)) * (self.cosine_scale or 1.0)


class CosineDense(keras.layers.Dense):
    """The cosine between its input and each column of its kernel."""

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        # Not `ops.normalize`, which becomes an operator that XNNPACK lacks.
        unit = inputs * ops.rsqrt(ops.mean(inputs * inputs, -1, keepdims=True) + 1e-6) * inputs.shape[-1] ** -0.5
        return unit @ ops.normalize(self.kernel, axis=0)
