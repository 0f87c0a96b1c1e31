"""The convolution branch of a Conformer block."""

from typing import Any

import tensorflow as tf
from keras import ops

from slr_tf.layers.basic import BatchNormalization, Block, Dense
from slr_tf.layers.depthwise import TimeConv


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
