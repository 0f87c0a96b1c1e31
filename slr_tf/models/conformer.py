"""The Conformer of the 27th place in Google's ASL Fingerspelling Recognition."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops
from pydantic import PositiveInt

from slr_tf.layers.attention import SelfAttention
from slr_tf.layers.basic import BatchNormalization, Block, Dense, DropoutRate, drop_path
from slr_tf.layers.depthwise import TimeConv
from slr_tf.models.network import Network, Outputs

# Begin, end and padding, between the characters and the blank. No phrase contains them.
_RESERVED_CLASSES = 3


@keras.saving.register_keras_serializable("slr_tf")
class Conformer(Network):
    """A fingerspelling network on features [batch, time, width], with auxiliary logits from just past halfway.

    It has no mask and no positional encoding. It spells into the padding, so clips must always be padded to one length.

    Args:
        num_classes: The number of characters, plus one for the blank. The logits have three more classes, as published.
        num_layers: The number of blocks.
        hidden_dim: The width between blocks.
        intermediate_dim: The width inside a block.
        num_heads: The number of attention heads.
        kernel_size: The frames that a convolution over time spans.
        dropout: The rate of dropout.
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

    def call_backbone(self, features: tf.Tensor) -> Outputs:
        outputs = [self.embed_norm(self.embed(features))]
        for block in self.blocks:
            outputs.append(block(outputs[-1]))
        return {"embedding": outputs[-1], "midway": outputs[len(self.blocks) // 2 + 1]}

    def call_head(self, backbone: Outputs) -> Outputs:
        logits = self.classifier(self.dropout(backbone["embedding"]))
        return {"logits": logits, "auxiliary": [self.classifier(self.dropout(backbone["midway"]))]}

    def label_layers(self) -> list[keras.layers.Layer]:
        return [self.classifier]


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


class ConvModule(Block):
    """[batch, time, hidden_dim] to the same: widen, convolve over time, normalise, gate the channels, narrow."""

    def __init__(self, hidden_dim: int, intermediate_dim: int, kernel_size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.widen = Dense(intermediate_dim, activation="silu", name="widen")
        self.conv = TimeConv(kernel_size, name="conv")
        self.norm = BatchNormalization(momentum=0.95, name="norm")
        self.gate = TimeConv(5, name="gate")
        self.narrow = Dense(hidden_dim, name="narrow")

    def call(self, sequence: tf.Tensor) -> tf.Tensor:
        wide = self.norm(self.conv(self.widen(sequence)))
        # Efficient channel attention (Wang et al., 2020): the means over time, convolved across channels.
        gate = ops.sigmoid(self.gate(ops.mean(wide, 1)[..., None]))
        return self.narrow(wide * tf.reshape(gate, [-1, 1, self.widen.units]))
