"""Layers that the architectures share. Those named after Keras's compute the same, and train faster on a CPU."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops


class Block(keras.layers.Layer):
    """A layer made of other layers, which build themselves when they are first called."""

    def build(self, input_shape: Any) -> None:
        """Without this, Keras would trace each block once more for every block around it."""

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        """Masks are passed as arguments here, never attached to tensors."""


def _project(inputs: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor | None) -> tf.Tensor:
    # As one matrix product. A batched one, or a convolution, has a far slower gradient.
    rows = tf.reshape(inputs, [-1, inputs.shape[-1]]) @ tf.reshape(kernel, kernel.shape[-2:])
    return tf.reshape(rows if bias is None else tf.nn.bias_add(rows, bias), [*ops.shape(inputs)[:-1], kernel.shape[-1]])


class Dense(keras.layers.Dense):
    def call(self, inputs: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        return self.activation(_project(inputs, self.kernel, self.bias)) if training else super().call(inputs)


class Pointwise(keras.layers.Conv2D):
    """A 1x1 convolution with no bias."""

    def __init__(self, filters: int, **kwargs: Any) -> None:
        super().__init__(filters, 1, use_bias=False, **kwargs)

    def call(self, inputs: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        return _project(inputs, self.kernel, None) if training else super().call(inputs)


class BatchNormalization(keras.layers.BatchNormalization):
    """Over the last axis, on TensorFlow's fused kernel."""

    def call(self, inputs: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        if not (training and self.trainable):
            return super().call(inputs)
        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            tf.reshape(ops.cast(inputs, self.compute_dtype), [-1, 1, 1, inputs.shape[-1]]),
            self.gamma,
            self.beta,
            epsilon=self.epsilon,
        )
        for moving, current in ((self.moving_mean, mean), (self.moving_variance, variance)):
            moving.assign(moving * self.momentum + current * (1 - self.momentum))
        return tf.reshape(outputs, ops.shape(inputs))


class SqueezeExcite(Block):
    """Gates the channels of images by their means."""

    def __init__(self, channels: int, squeezed: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.squeeze = keras.layers.Conv2D(squeezed, 1, activation="silu", name="squeeze")
        self.excite = keras.layers.Conv2D(channels, 1, activation="sigmoid", name="excite")

    def call(self, images: tf.Tensor) -> tf.Tensor:
        return images * self.excite(self.squeeze(ops.mean(images, (1, 2), keepdims=True)))


def drop_path(rate: float) -> keras.layers.Dropout:
    """Drops a residual branch [batch, time, width] for whole clips."""
    return keras.layers.Dropout(rate, noise_shape=(None, 1, 1))
