"""Layers that the architectures share. Those named after Keras's compute the same, faster on a CPU and in TFLite."""

from collections.abc import Sequence
from typing import Annotated, Any

import keras
import tensorflow as tf
from keras import ops
from pydantic import Field

DropoutRate = Annotated[float, Field(ge=0, lt=1)]


class Block(keras.layers.Layer):
    """A layer made of other layers, which build themselves when they are first called."""

    def build(self, input_shape: Any) -> None:
        """Without this, Keras would trace each block once more for every block around it."""

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        """Masks are passed as arguments here, never attached to tensors."""


def reshape(tensor: tf.Tensor, shape: Sequence[int | tf.Tensor]) -> tf.Tensor:
    """`tf.reshape`, with -1 for the size that is a tensor if only one is, so that an export computes no shapes."""
    one_is_unknown = sum(map(tf.is_tensor, shape)) == 1
    return tf.reshape(tensor, [-1 if one_is_unknown and tf.is_tensor(size) else size for size in shape])


def _project(inputs: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor | None) -> tf.Tensor:
    # As one matrix product. A batched one, or a convolution, has a far slower gradient.
    rows = tf.reshape(inputs, [-1, inputs.shape[-1]]) @ tf.reshape(kernel, kernel.shape[-2:])
    return reshape(rows if bias is None else tf.nn.bias_add(rows, bias), [*ops.shape(inputs)[:-1], kernel.shape[-1]])


class Dense(keras.layers.Dense):
    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        return self.activation(_project(inputs, self.kernel, self.bias))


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


class LayerNormalization(keras.layers.LayerNormalization):
    """Over the last axis, in two reductions where Keras takes three."""

    def __init__(self, name: str) -> None:
        super().__init__(epsilon=1e-5, name=name)

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        values = tf.cast(inputs, tf.float32)
        centred = values - tf.reduce_mean(values, -1, keepdims=True)
        scale = tf.math.rsqrt(tf.reduce_mean(tf.square(centred), -1, keepdims=True) + self.epsilon)
        return tf.cast(centred * scale * self.gamma + self.beta, self.compute_dtype)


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
