"""Depthwise convolutions."""

from itertools import product
from typing import Any

import keras
import tensorflow as tf

from slr_tf.layers.basic import reshape


@keras.saving.register_keras_serializable("slr_tf")
class ManualDepthwiseConv2D(keras.layers.DepthwiseConv2D):
    """The sum, over the kernel's taps, of a strided slice of the input times that tap's per-channel weights.

    It takes the arguments and the weights of `keras.layers.DepthwiseConv2D`. It was the faster of the two on
    TFLite before XNNPACK; with XNNPACK it is slower.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if (self.depth_multiplier, self.dilation_rate, self.data_format) != (1, (1, 1), "channels_last"):
            raise ValueError("ManualDepthwiseConv2D expects depth_multiplier=1, dilation_rate=1 and channels_last")

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        sizes = keras.ops.shape(inputs)[1:3]
        if self.padding == "same":
            # As TensorFlow pads: just enough for ceil(size / stride) outputs, with the odd cell at the end.
            extra = [
                keras.ops.maximum(kernel - 1 - (size - 1) % stride, 0)
                for size, kernel, stride in zip(sizes, self.kernel_size, self.strides, strict=True)
            ]
            inputs = tf.pad(inputs, [[0, 0], *([cells // 2, cells - cells // 2] for cells in extra), [0, 0]])
        (height, width), (down, across) = self.kernel_size, self.strides
        kernel = tf.convert_to_tensor(self.kernel)
        first, *others = (
            inputs[:, row : row + 1 - height or None : down, column : column + 1 - width or None : across]
            * kernel[row, column, :, 0]
            for row, column in product(range(height), range(width))
        )
        outputs = sum(others, first)
        return self.activation(outputs + self.bias if self.use_bias else outputs)


@keras.saving.register_keras_serializable("slr_tf")
class TimeConv(keras.layers.Layer):
    """A depthwise convolution of [batch, time, width] over time, with same padding and no bias.

    Time is the height of a 2-D convolution. `keras.layers.DepthwiseConv1D` makes it the width, for which
    TensorFlow's CPU gradient of the filter is many times slower.

    Args:
        kernel_size: The number of frames that it spans.
    """

    def __init__(self, kernel_size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kernel_size = kernel_size

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.kernel = self.add_weight((self.kernel_size, 1, input_shape[-1], 1), "glorot_uniform", name="kernel")

    def call(self, sequence: tf.Tensor) -> tf.Tensor:
        batch, time, width = keras.ops.shape(sequence)
        column = tf.nn.depthwise_conv2d(reshape(sequence, [batch, time, 1, width]), self.kernel, [1] * 4, "SAME")
        return reshape(column, [batch, time, width])
