"""Finding the sign within a clip, and sampling it at a fixed number of moments."""

import numpy as np
import tensorflow as tf

# A hand has moved once its points are this far from where they were, as a share of their distance from the wrist.
# A tracker's jitter stays below it.
_MOVED = 0.12
_NEVER = 1e5
_ENDS = np.array([[-1], [1]], np.float32)
# The width of the kernel, in steps between samples.
_BLUR = 0.6


def frame_numbers(padded: tf.Tensor) -> tf.Tensor:
    """[1, time] for [clips, time, ...]."""
    return tf.reshape(tf.cast(tf.range(tf.shape(padded)[1]), tf.float32), [1, -1])


def active_span(hands: tf.Tensor, seen: tf.Tensor, time: tf.Tensor, length: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The first and last frame of the sign, each [clips, 1, 1], for `hands` [clips, time, 2 sides, 2 axes, points].

    That is from when a hand leaves its first posture until it reaches its last. If none moves, it is for as long as
    one is `seen` [clips, time, 2, 1, 1]; if none is seen, the whole clip.
    """
    # Both ends are found at once, along the fourth axis.
    time = tf.reshape(time, [1, -1, 1, 1, 1])
    ranks = time * _ENDS + _NEVER

    def ends_of(flags: tf.Tensor) -> tf.Tensor:
        return (tf.reduce_max(flags * ranks, [1, 2], keepdims=True) - _NEVER) * _ENDS

    whole = tf.reshape(tf.cast(length - 1, tf.float32), [-1, 1, 1, 1, 1]) * (_ENDS > 0)
    any_seen = tf.reduce_max(seen, [1, 2], keepdims=True)
    outer = ends_of(seen) * any_seen + whole * (1 - any_seen)

    size = tf.reduce_sum(tf.abs(hands - hands[..., :1]), [3, 4], keepdims=True)
    values = tf.concat(tf.split(hands, 2, 3), -1)
    postures = tf.reduce_sum(values * tf.nn.relu(1 - tf.abs(time - outer)), 1, keepdims=True)
    moved = seen * step(tf.reduce_sum(tf.abs(values - postures), -1, keepdims=True) - _MOVED * size)
    first, last = tf.split(outer, 2, 3)
    inner = tf.reshape(tf.minimum(tf.maximum(ends_of(moved) + _ENDS, first), last), [-1, 1, 2])
    return tf.reduce_min(inner, -1, keepdims=True), tf.reduce_max(inner, -1, keepdims=True)


def resample(rows: tf.Tensor, time: tf.Tensor, start: tf.Tensor, stop: tf.Tensor, count: int) -> tf.Tensor:
    """Weighted means of `rows` [clips, time, width] around `count` even moments from `start` to `stop`.

    The kernel has long tails. So the mean of a masked value, divided by the mean of its mask, bridges a gap.
    """
    elapsed, span = time - start, stop - start
    moments = span * np.linspace(0, 1, count, dtype=np.float32)[:, None]
    distance = (elapsed - moments) / tf.maximum(span * (_BLUR / (count - 1)), _BLUR)
    weights = step(tf.minimum(elapsed, stop - time) + 1) / tf.square(1 + tf.square(distance))
    return weights / tf.reduce_sum(weights, -1, keepdims=True) @ rows


def step(values: tf.Tensor) -> tf.Tensor:
    """1 where positive, else 0, without a comparison, for which XNNPACK has no kernel."""
    return tf.minimum(tf.nn.relu(values * 1e12), 1.0)
