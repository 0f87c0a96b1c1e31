"""BERT (Devlin et al., 2019) over frames."""

from typing import Any

import keras
import tensorflow as tf
from pydantic import PositiveInt

from slr_tf.layers.attention import SelfAttention
from slr_tf.layers.basic import DropoutRate
from slr_tf.models.encoder import Encoder


@keras.saving.register_keras_serializable("slr_tf")
class Bert(Encoder):
    """A transformer with a learned embedding for each position.

    Args:
        num_classes: The number of signs.
        num_layers: The number of blocks.
        hidden_dim: The width between blocks.
        intermediate_dim: The width inside a block.
        num_heads: The number of attention heads.
        dropout: The rate of dropout.
        max_frames: The number of positions. Longer clips are squeezed to this many frames.
    """

    def __init__(
        self,
        num_classes: int,
        num_layers: PositiveInt = 4,
        hidden_dim: PositiveInt = 256,
        intermediate_dim: PositiveInt = 512,
        num_heads: PositiveInt = 4,
        dropout: DropoutRate = 0.1,
        max_frames: PositiveInt = 96,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            SelfAttention, num_classes, num_layers, hidden_dim, intermediate_dim, num_heads, dropout, **kwargs
        )
        self.max_frames = max_frames

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        self.positions = self.add_embedding("positions", self.max_frames + 1)

    def add_positions(self, tokens: tf.Tensor) -> tuple[tf.Tensor, None]:
        return tokens + self.positions[:, : tf.shape(tokens)[1]], None
