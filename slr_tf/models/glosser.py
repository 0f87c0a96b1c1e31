"""The default isolated-sign network: small enough to train on a laptop, from a dozen clips of each sign."""

from typing import Any

import keras
import tensorflow as tf
from pydantic import NonNegativeFloat, PositiveInt

from slr_tf.layers.basic import DropoutRate
from slr_tf.models.network import Network, Outputs
from slr_tf.models.sign_encoder import FEATURE_SHAPE, SignEncoder, load_shipped, start_from_encoder
from slr_tf.models.tower import Tower


@keras.saving.register_keras_serializable("slr_tf")
class Glosser(Network):
    """A sign network on features [batch, an even time, 2 sides, width], made of independent towers.

    Each tower has its own loss, so they make different mistakes. The logits are the mean of theirs, which are also the
    auxiliary logits. The embedding is theirs side by side.

    Args:
        num_classes: The number of signs.
        num_towers: The number of towers.
        num_layers: The number of blocks in each tower.
        hidden_dim: The width between blocks.
        intermediate_dim: The width inside a block, and of a tower's embedding.
        num_heads: The number of attention heads.
        kernel_size: The frames that a convolution over time spans.
        dropout: The chance that a branch of a block is dropped for a clip.
        head_dropout: The rate of dropout on the embedding.
        cosine_scale: A logit is this times the cosine between the clip and its class. 0 gives a plain dense layer.
        keeps_encoder: Take the embedding from an unchanged copy of the shipped encoder. Towers that have learned
            only a few signs no longer tell other signs from those.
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
        keeps_encoder: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        sizes = num_classes, num_layers, hidden_dim, intermediate_dim, num_heads, kernel_size
        self.towers = [
            Tower(*sizes, dropout, head_dropout, cosine_scale, name=f"tower_{number}") for number in range(num_towers)
        ]
        self.keeps_encoder = keeps_encoder
        self.encoder: SignEncoder | None = None

    def build(self, input_shape: tuple[int, ...]) -> None:
        if self.keeps_encoder and tuple(input_shape[2:]) == FEATURE_SHAPE:
            self.encoder = SignEncoder(name="encoder")
            self.encoder(tf.zeros([1, *input_shape[1:]]))
            self.encoder.trainable = False
            load_shipped(self.encoder)

    def load_pretrained(self) -> None:
        start_from_encoder(self.towers)

    def call_backbone(self, features: tf.Tensor) -> Outputs:
        embeddings = [tower(features) for tower in self.towers]
        embedding = tf.concat(embeddings, -1) if self.encoder is None else self.encoder(features)
        return {"embedding": embedding, "towers": embeddings}

    def call_head(self, backbone: Outputs) -> Outputs:
        logits = [tower.classify(embedding) for tower, embedding in zip(self.towers, backbone["towers"], strict=True)]
        return {"logits": sum(logits[1:], logits[0]) / len(logits), "auxiliary": logits}

    def label_layers(self) -> list[keras.layers.Layer]:
        return [tower.classifier for tower in self.towers]
