"""The transformer that BERT and DeBERTa share. They differ in how they know positions."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from slr_tf.layers.attention import SelfAttention
from slr_tf.layers.basic import Block, Dense, LayerNormalization
from slr_tf.layers.depthwise import TimeConv
from slr_tf.layers.padding import Padding
from slr_tf.models.network import Network, Outputs


class Encoder(Network):
    """Post-LayerNorm layers on features [batch, time, width]. The embedding is the output for a class token."""

    def __init__(
        self,
        attention: type[SelfAttention],
        num_classes: int,
        num_layers: int,
        hidden_dim: int,
        intermediate_dim: int,
        num_heads: int,
        dropout: float,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.embed = Dense(hidden_dim, name="embed")
        self.embed_norm = LayerNormalization("embed_norm")
        self.dropout = keras.layers.Dropout(dropout)
        self.encoder_layers: list[EncoderLayer] = []
        for number in range(num_layers):
            own_attention = attention(hidden_dim, num_heads, dropout, name="attention")
            layer = EncoderLayer(own_attention, intermediate_dim, dropout, convolve=number > 0, name=f"layer_{number}")
            self.encoder_layers.append(layer)
        self.classifier = keras.layers.Dense(num_classes, name="classifier")

    def build(self, input_shape: Any) -> None:
        self.class_token = self.add_embedding("class_token", 1)

    def add_embedding(self, name: str, rows: int) -> keras.Variable:
        return self.add_weight((1, rows, self.embed.units), keras.initializers.TruncatedNormal(stddev=0.02), name=name)

    def add_positions(self, tokens: tf.Tensor) -> tuple[tf.Tensor, Any]:
        """The tokens with whatever is added to them for position, and the `positions` that attention is given."""
        raise NotImplementedError

    def call_backbone(self, features: tf.Tensor, mask: tf.Tensor | None = None) -> Outputs:
        padding = Padding(mask)
        class_token = tf.tile(self.class_token, [ops.shape(features)[0], 1, 1])
        frames = padding.unpack(self.embed(padding.pack(features)))
        tokens, positions = self.add_positions(tf.concat([class_token, frames], 1))
        padding = Padding(None if mask is None else tf.pad(mask, [[0, 0], [1, 0]], constant_values=True))
        tokens = self.dropout(self.embed_norm(padding.pack(tokens)))
        for layer in self.encoder_layers:
            tokens = layer(tokens, padding=padding, positions=positions, first_only=layer is self.encoder_layers[-1])
        return {"embedding": tf.squeeze(tokens, 1)}

    def call_head(self, backbone: Outputs) -> Outputs:
        return {"logits": self.classifier(self.dropout(backbone["embedding"]))}

    def label_layers(self) -> list[keras.layers.Layer]:
        return [self.classifier]


class EncoderLayer(Block):
    def __init__(
        self, attention: SelfAttention, intermediate_dim: int, dropout: float, convolve: bool, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.conv = TimeConv(3, name="conv") if convolve else None
        self.attention = attention
        self.attention_norm = LayerNormalization("attention_norm")
        self.widen = Dense(intermediate_dim, activation="silu", name="widen")
        self.narrow = Dense(attention.merge.units, name="narrow")
        self.output_norm = LayerNormalization("output_norm")
        self.dropout = keras.layers.Dropout(dropout)

    def call(self, tokens: tf.Tensor, padding: Padding, positions: Any, first_only: bool) -> tf.Tensor:
        """Packed tokens to the same, or with `first_only` to the class token alone: [batch, 1, hidden_dim]."""
        if self.conv:
            tokens += padding.pack(self.conv(padding.unpack(tokens)))
        queries = tf.expand_dims(padding.unpack(tokens)[:, 0], 1) if first_only else None
        attended = self.attention(tokens, padding=padding, positions=positions, queries=queries)
        tokens = self.attention_norm((queries if first_only else tokens) + self.dropout(attended))
        return self.output_norm(tokens + self.dropout(self.narrow(self.widen(tokens))))
