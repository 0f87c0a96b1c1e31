"""The Conformer of the 27th place in Google's ASL Fingerspelling Recognition."""

from typing import Any

import keras
import tensorflow as tf
from pydantic import PositiveInt

from slr_tf.layers.attention import SelfAttention
from slr_tf.layers.basic import BatchNormalization, Block, Dense, DropoutRate, drop_path
from slr_tf.layers.conv_module import ConvModule

# Begin, end and padding, between the characters and the blank. No phrase contains them.
_RESERVED_CLASSES = 3


@keras.saving.register_keras_serializable("slr_tf")
class Conformer(Block):
    """Features [batch, time, width] to per-frame logits, and to those just past halfway (block 9 of 16).

    It has no mask and no positional encoding: it spells into the padding, so it must always be padded alike.
    """

    def __init__(
        self,
        num_classes: int,
        num_layers: PositiveInt = 16,
        hidden_dim: PositiveInt = 160,
        intermediate_dim: PositiveInt = 320,
        num_heads: PositiveInt = 4,
        kernel_size: PositiveInt = 31,
        dropout: DropoutRate = 0.2,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.embed = Dense(hidden_dim, use_bias=False, name="embed")
        self.embed_norm = BatchNormalization(momentum=0.95, name="embed_norm")
        self.blocks = [
            ConformerBlock(hidden_dim, intermediate_dim, num_heads, kernel_size, dropout, name=f"block_{number}")
            for number in range(num_layers)
        ]
        self.dropout = keras.layers.Dropout(dropout)
        self.classifier = Dense(num_classes + _RESERVED_CLASSES, name="classifier")

    def call(self, features: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        outputs = [self.embed_norm(self.embed(features))]
        for block in self.blocks:
            outputs.append(block(outputs[-1]))
        midway = outputs[len(self.blocks) // 2 + 1]
        return self.classifier(self.dropout(outputs[-1])), self.classifier(self.dropout(midway))


class ConformerBlock(Block):
    def __init__(
        self, hidden_dim: int, intermediate_dim: int, num_heads: int, kernel_size: int, dropout: float, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.attention_norm = BatchNormalization(momentum=0.95, name="attention_norm")
        self.attention = SelfAttention(hidden_dim, num_heads, dropout, False, hidden_dim**-0.5, name="attention")
        self.widen_norm = BatchNormalization(momentum=0.95, name="widen_norm")
        self.widen = Dense(intermediate_dim, activation="silu", use_bias=False, name="widen")
        self.narrow = Dense(hidden_dim, use_bias=False, name="narrow")
        self.conv = ConvModule(hidden_dim, intermediate_dim, kernel_size, name="conv")
        self.drop_path = drop_path(dropout)
        self.drop_conv = drop_path(dropout / 2)

    def call(self, sequence: tf.Tensor) -> tf.Tensor:
        sequence += self.drop_path(self.attention(self.attention_norm(sequence)))
        sequence += self.drop_path(self.narrow(self.widen(self.widen_norm(sequence))))
        return sequence + self.drop_conv(self.conv(sequence))
