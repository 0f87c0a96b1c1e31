"""Finding the sign within a clip, and sampling it at a fixed number of moments."""

import numpy as np
import tensorflow as tf

# A hand has moved once its points are this far from where they were, as a share of their distance from the wrist.
# A tracker's jitter stays below it.
_MOVED = 0.12
_NEVER = 1e5
# The width of the kernel, in steps between samples.
_BLUR = 0.6


def active_span(hands: tf.Tensor, seen: tf.Tensor, length: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The first and last frame of the sign, each [clips, 1, 1], for `hands` [clips, time, 2, x then y of each point].

    That is from when a hand leaves its first posture until it reaches its last. If none moves, it is for as long as
    one is `seen` [clips, time, 2, 1]; if none is seen, the whole clip.
    """
    time = _time(hands)[..., None, None]

    def first_where(flags: tf.Tensor) -> tf.Tensor:
        return tf.reduce_min(time + (1 - flags) * _NEVER, [1, 2], keepdims=True)

    def last_where(flags: tf.Tensor) -> tf.Tensor:
        return tf.reduce_max(time - (1 - flags) * _NEVER, [1, 2], keepdims=True)

    size = sum(tf.reduce_sum(tf.abs(axis - axis[..., :1]), -1, keepdims=True) for axis in tf.split(hands, 2, -1))

    def differs_from(frame: tf.Tensor) -> tf.Tensor:
        posture = tf.reduce_sum(hands * tf.nn.relu(1 - tf.abs(time - frame)), 1, keepdims=True)
        return seen * step(tf.reduce_sum(tf.abs(hands - posture), -1, keepdims=True) - _MOVED * size)

    any_seen = tf.reduce_max(seen, [1, 2], keepdims=True)
    end = tf.reshape(tf.cast(length - 1, tf.float32), [-1, 1, 1, 1])
    first, last = first_where(seen) * any_seen, last_where(seen) * any_seen + end * (1 - any_seen)
    leaves, arrives = first_where(differs_from(first)) - 1, last_where(differs_from(last)) + 1
    bounds = tf.minimum(leaves, arrives), tf.maximum(leaves, arrives)
    start, stop = (tf.reshape(tf.minimum(tf.maximum(bound, first), last), [-1, 1, 1]) for bound in bounds)
    return start, stop


def resample(rows: tf.Tensor, start: tf.Tensor, stop: tf.Tensor, count: int) -> tf.Tensor:
    """Weighted means of `rows` [clips, time, width] around `count` even moments from `start` to `stop`.

    The kernel has long tails. So the mean of a masked value, divided by the mean of its mask, bridges a gap.
    """
    time = _time(rows)[:, None]
    moments = start + (stop - start) * np.linspace(0, 1, count, dtype=np.float32)[:, None]
    distance = (time - moments) / (_BLUR * tf.maximum((stop - start) / (count - 1), 1.0))
    weights = step(time - start + 1) * step(stop + 1 - time) / tf.square(1 + tf.square(distance))
    return weights / tf.reduce_sum(weights, -1, keepdims=True) @ rows


def step(values: tf.Tensor) -> tf.Tensor:
    """1 where positive, else 0, without a comparison, for which XNNPACK has no kernel."""
    return tf.minimum(tf.nn.relu(values * 1e12), 1.0)


def _time(padded: tf.Tensor) -> tf.Tensor:
    return tf.reshape(tf.cast(tf.range(tf.shape(padded)[1]), tf.float32), [1, -1])
