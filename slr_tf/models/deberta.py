"""DeBERTa (He et al., 2021) over frames."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops
from pydantic import PositiveInt

from slr_tf.layers.attention import SelfAttention
from slr_tf.layers.basic import DropoutRate, LayerNormalization
from slr_tf.models.encoder import Encoder


@keras.saving.register_keras_serializable("slr_tf")
class Deberta(Encoder):
    """A transformer that knows only the distances between frames.

    Args:
        num_classes: The number of signs.
        num_layers: The number of blocks.
        hidden_dim: The width between blocks.
        intermediate_dim: The width inside a block.
        num_heads: The number of attention heads.
        dropout: The rate of dropout.
        max_distance: Frames that are farther apart than this count as this far apart.
    """

    def __init__(
        self,
        num_classes: int,
        num_layers: PositiveInt = 4,
        hidden_dim: PositiveInt = 256,
        intermediate_dim: PositiveInt = 512,
        num_heads: PositiveInt = 4,
        dropout: DropoutRate = 0.1,
        max_distance: PositiveInt = 32,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            DisentangledAttention, num_classes, num_layers, hidden_dim, intermediate_dim, num_heads, dropout, **kwargs
        )
        self.max_distance = max_distance
        self.distance_norm = LayerNormalization("distance_norm")

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        self.distances = self.add_embedding("distances", 2 * self.max_distance)

    def add_positions(self, tokens: tf.Tensor) -> tuple[tf.Tensor, tuple[tf.Tensor, tf.Tensor]]:
        span = 2 * self.max_distance
        time = tf.range(tf.shape(tokens)[1])
        distance = tf.clip_by_value(time[:, None] - time + self.max_distance, 0, span - 1)
        return tokens, (self.distance_norm(self.distances), time[:, None] * span + distance)


class DisentangledAttention(SelfAttention):
    """Scores content to content, content to position and position to content.

    With d(i, j) the clipped distance and P its embedding, query i scores key j as
    Q[i]·K[j] + Q[i]·key(P)[d(i, j)] + K[j]·query(P)[d(j, i)]. As in DeBERTa v2, content and positions share
    their projections.
    """

    def score(self, query: tf.Tensor, key: tf.Tensor, positions: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        table, cells = positions
        first_only = query.shape[2] == 1
        to_position = self._by_distance(query, self.key(table), cells[:1] if first_only else cells)
        to_content = self._by_distance(key, self.query(table), tf.transpose(cells[:, :1] if first_only else cells))
        relative = tf.transpose(to_position + to_content, [2, 3, 0, 1])
        return (tf.matmul(query, key, transpose_b=True) + relative) * (self.scale / 3**0.5)

    def _by_distance(self, content: tf.Tensor, table: tf.Tensor, cells: tf.Tensor) -> tf.Tensor:
        """Each token's product with each distance, looked up at `cells` [queries, keys]: [..., batch, heads]."""
        products = tf.matmul(content, self.split_heads(table), transpose_b=True)
        # With batch and heads last, the look-up copies rows and not single numbers.
        rows = tf.reshape(tf.transpose(products, [2, 3, 0, 1]), [-1, ops.shape(content)[0], self.num_heads])
        return tf.gather(rows, cells)
