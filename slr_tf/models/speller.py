"""The default fingerspelling network: small, at half the frame rate, and at the clip's true length."""

from typing import Any

import keras
import tensorflow as tf
from pydantic import PositiveInt

from slr_tf.layers.basic import BatchNormalization, Dense, DropoutRate, LayerNormalization
from slr_tf.layers.conv_attention import ConvAttentionBlock, rotary_positions
from slr_tf.layers.depthwise import TimeConv
from slr_tf.models.network import Network, Outputs
from slr_tf.models.padding import Padding, blank_padding


@keras.saving.register_keras_serializable("slr_tf")
class Speller(Network):
    """A fingerspelling network on features [batch, time, width], with auxiliary logits from halfway (interCTC).

    Every block convolves over time, and every third also attends, with rotary positions. The second half is given the
    first half's probabilities (self-conditioned CTC; Nozaki and Komatsu, 2021), so it can correct a letter from its
    neighbours. The backbone therefore uses the classifier too.

    Args:
        num_classes: The number of characters, plus one for the blank.
        num_layers: The number of blocks.
        hidden_dim: The width between blocks.
        intermediate_dim: The width inside a block.
        num_heads: The number of attention heads.
        kernel_size: The frames that a convolution over time spans.
        stride: The number of input frames for each frame of logits.
        dropout: The rate of dropout.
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
        heads_by_block = [num_heads if number % 3 == 2 else 0 for number in range(num_layers)]
        self.blocks = [
            ConvAttentionBlock(hidden_dim, intermediate_dim, heads, kernel_size, dropout, name=f"block_{number}")
            for number, heads in enumerate(heads_by_block)
        ]
        self.output_norm = LayerNormalization("output_norm")
        self.classifier = Dense(num_classes, name="classifier")
        self.condition = Dense(hidden_dim, use_bias=False, name="classifier_feedback")

    def call_backbone(self, features: tf.Tensor, mask: tf.Tensor | None = None) -> Outputs:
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
        frames = self.output_norm(frames)
        return {"embedding": padding.unpack(frames), "packed": frames, "padding": padding, "midway_logits": midway}

    def call_head(self, backbone: Outputs) -> Outputs:
        logits = blank_padding(self.classifier(backbone["packed"]), backbone["padding"])
        return {"logits": logits, "auxiliary": [blank_padding(backbone["midway_logits"], backbone["padding"])]}

    def label_layers(self) -> list[keras.layers.Layer]:
        return [self.classifier, self.condition]
