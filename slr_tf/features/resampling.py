"""Sampling a stretch of a clip at a fixed number of moments."""

import numpy as np
import tensorflow as tf

from slr_tf.features.geometry import step

# The width of the kernel, in steps between moments. It is never narrower than this many frames.
_BLUR = 0.6


def frame_numbers(padded: tf.Tensor) -> tf.Tensor:
    """[1, time] for [clips, time, ...]."""
    return tf.reshape(tf.cast(tf.range(tf.shape(padded)[1]), tf.float32), [1, -1])


def resample(rows: tf.Tensor, time: tf.Tensor, start: tf.Tensor, stop: tf.Tensor, count: int) -> tf.Tensor:
    """Weighted means of `rows` [clips, time, width] around `count` even moments from `start` to `stop`.

    The kernel has long tails. So the mean of a masked value, divided by the mean of its mask, bridges a gap.
    """
    elapsed, span = time - start, stop - start
    moments = span * np.linspace(0, 1, count, dtype=np.float32)[:, None]
    kernel_width = tf.maximum(span * (_BLUR / (count - 1)), _BLUR)
    is_inside = step(tf.minimum(elapsed, stop - time) + 1)
    weights = is_inside / tf.square(1 + tf.square((elapsed - moments) / kernel_width))
    return weights / tf.reduce_sum(weights, -1, keepdims=True) @ rows
