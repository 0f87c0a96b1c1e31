"""The default network for sentences: `Glosser`'s towers, which here answer at every step and not once."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops
from pydantic import NonNegativeFloat, PositiveInt

from slr_tf.features.sentences import FRAMES_PER_MOMENT
from slr_tf.layers.basic import Dense, DropoutRate, reshape
from slr_tf.layers.conv_attention import RotaryAttention, rotary_positions
from slr_tf.models.network import Network, Outputs
from slr_tf.models.padding import Padding, blank_padding
from slr_tf.models.sign_encoder import start_from_encoder
from slr_tf.models.tower import Tower

_COSINE_SCALE = 16.0
_MOMENTS_PER_STEP = 2
# Attention fades out at about this many steps, which is a sign's length.
_REACH = 6
# The classifier reads the mean of so many steps, about a sign's worth, so that no word rests on a single one.
_POOLED = 5


@keras.saving.register_keras_serializable("slr_tf")
class Sentencer(Network):
    """A CTC network on features [batch, time, 2 sides, width], with a row of logits for every four frames.

    Its weights have the names and shapes of a `Glosser`'s, so it can start from one, or from the encoder. It attends
    only to nearby steps, so it reads a long recording as it reads a short sentence.

    Whether a word is due, and which word it is, are decided apart. With the blank as one more class, a sign that is
    made in an unfamiliar way resembles no word enough to beat it, and is dropped.

    Args:
        num_classes: The number of words, plus one for the blank.
        num_towers: The number of towers. They share the decision whether a word is due, so their logits add up.
        num_layers: The number of blocks in each tower.
        hidden_dim: The width between blocks.
        intermediate_dim: The width inside a block, and of the embedding.
        num_heads: The number of attention heads.
        kernel_size: The steps that a convolution over time spans.
        dropout: The rate of dropout on each branch of a block.
        head_dropout: The rate of dropout on the embedding.
        word_smoothing: The weight of a loss that evens out the words' probabilities, as label smoothing does.
    """

    stride = FRAMES_PER_MOMENT * _MOMENTS_PER_STEP

    def __init__(
        self,
        num_classes: int,
        num_towers: PositiveInt = 2,
        num_layers: PositiveInt = 4,
        hidden_dim: PositiveInt = 128,
        intermediate_dim: PositiveInt = 256,
        num_heads: PositiveInt = 4,
        kernel_size: PositiveInt = 7,
        dropout: DropoutRate = 0.2,
        head_dropout: DropoutRate = 0.3,
        word_smoothing: NonNegativeFloat = 0.07,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        sizes = num_classes - 1, num_layers, hidden_dim, intermediate_dim, num_heads, kernel_size
        self.towers = [
            StepTower(*sizes, dropout, head_dropout, _COSINE_SCALE, name=f"tower_{number}")
            for number in range(num_towers)
        ]
        for block in (block for tower in self.towers for block in tower.blocks):
            # Packed frames are one sequence, so dropping a path would drop it for the whole batch.
            block.dropout = keras.layers.Dropout(dropout)
            if block.attends:
                block.attention = NearbyAttention(hidden_dim, num_heads, name="attention")
        for tower in self.towers:
            # A batch holds a few sentences of one length, so the averages must span more batches.
            for norm in (tower.embed_norm, tower.head_norm, *(block.conv_norm for block in tower.blocks)):
                norm.momentum = 0.97
        self.word_is_due, self.word_smoothing = Dense(1, name="word_is_due"), word_smoothing

    def load_pretrained(self) -> None:
        start_from_encoder(self.towers)

    def call_backbone(self, features: tf.Tensor, mask: tf.Tensor | None = None) -> Outputs:
        moments, padding = Padding(mask), Padding(None if mask is None else mask[:, ::_MOMENTS_PER_STEP])
        steps = tf.concat([tower(features, moments=moments, steps=padding) for tower in self.towers], -1)
        return {"embedding": _local_mean(padding.unpack(steps)), "steps": steps, "padding": padding}

    def call_head(self, backbone: Outputs) -> Outputs:
        padding, is_due = backbone["padding"], self.word_is_due(backbone["steps"])
        embeddings = tf.split(padding.pack(backbone["embedding"]), len(self.towers), -1)
        words = [tower.classify(embedding) for tower, embedding in zip(self.towers, embeddings, strict=True)]

        def with_blank(scores: tf.Tensor) -> tf.Tensor:
            return blank_padding(tf.concat([scores - tf.reduce_max(scores, -1, keepdims=True), -is_due], -1), padding)

        if padding.valid is not None:
            unevenness = -tf.reduce_mean(tf.nn.log_softmax(tf.stack(words)), [0, 3])[..., None]
            unevenness = padding.unpack(unevenness * tf.stop_gradient(tf.sigmoid(is_due)))
            self.add_loss(self.word_smoothing * tf.reduce_mean(tf.reduce_sum(tf.cast(unevenness, tf.float32), 1)))
        return {"logits": with_blank(sum(words[1:], words[0]) / len(words)), "auxiliary": list(map(with_blank, words))}

    def label_layers(self) -> list[keras.layers.Layer]:
        return [tower.classifier for tower in self.towers]


class StepTower(Tower):
    """Features of any length to an embedding for each step."""

    def call(self, features: tf.Tensor, moments: Padding, steps: Padding) -> tf.Tensor:  # type: ignore[override]
        sides = self.side_narrow(self.side_widen(moments.pack(features)))
        frames = moments.unpack(reshape(sides, [*ops.shape(sides)[:2], 2 * sides.shape[-1]]))
        frames = self.embed_conv(frames)[:, ::_MOMENTS_PER_STEP]
        positions = rotary_positions(tf.shape(frames)[1], self.head_dim)
        frames = self.embed_norm(steps.pack(frames))
        for block in self.blocks:
            frames = block(frames, padding=steps, positions=positions)
        return self.head_norm(self.head(self.output_norm(frames)))


class NearbyAttention(RotaryAttention):
    def score(self, query: tf.Tensor, key: tf.Tensor, positions: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        time = tf.cast(tf.range(tf.shape(key)[2]), tf.float32) / _REACH
        squares = tf.minimum(tf.square(tf.reshape(time, [-1, 1]) - time), 10.0)
        return super().score(query, key, positions) - ops.cast(tf.square(squares), query.dtype)


def _local_mean(steps: tf.Tensor) -> tf.Tensor:
    padded = tf.pad(steps, [[0, 0], [_POOLED // 2, _POOLED // 2], [0, 0]])
    return tf.add_n([padded[:, at : at + 1 - _POOLED or None] for at in range(_POOLED)]) / _POOLED
