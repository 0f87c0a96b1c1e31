"""Points over the moments of a sign, one side of the body beside the other.

Arrays are [clips, moments, 2 sides, 2 axes or 1, points], the right side first. x and y go through each operation
together, because an export spends its time on the number of its operations, not on their size.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from slr_tf.core.landmarks import NOSE, RIGHT_ARM, RIGHT_OF_HEAD
from slr_tf.features.geometry import TINY

# A side's points of the pose, and their positions.
SIDE_POSE = (*RIGHT_ARM, *RIGHT_OF_HEAD, NOSE)
SHOULDER, ELBOW, WRIST, EYE, EAR, MOUTH, NOSE_TIP = 0, 1, 2, 6, 7, 8, 9
X, Y = np.eye(2, dtype=np.float32)[..., None]


class Track(NamedTuple):
    """`known` is from 0 to 1, and `xy` means nothing where it is 0."""

    xy: tf.Tensor
    known: tf.Tensor

    def change(self) -> tf.Tensor:
        """Since the moment before."""
        steps = (self.xy[:, 1:] - self.xy[:, :-1]) * (self.known[:, 1:] * self.known[:, :-1])
        return tf.pad(steps, [[0, 0], [1, 0], [0, 0], [0, 0], [0, 0]])


def radius(offsets: tf.Tensor) -> tf.Tensor:
    """The root mean square of a hand's points about its centre."""
    return tf.sqrt(2 * tf.reduce_mean(offsets * offsets, [3, 4], keepdims=True) + 1e-8)


def mean(values: tf.Tensor, weights: tf.Tensor, axes: int | tuple[int, ...] = (1, 2)) -> tf.Tensor:
    """By default over a whole clip. It is 0 where the weights are."""
    return tf.reduce_mean(values * weights, axes, keepdims=True) / (tf.reduce_mean(weights, axes, keepdims=True) + TINY)


def length(vectors: tf.Tensor) -> tf.Tensor:
    return tf.sqrt(tf.reduce_sum(vectors * vectors, 3, keepdims=True))


def point(values: tf.Tensor, position: int) -> tf.Tensor:
    return values[..., position : position + 1]


def reshaped(values: tf.Tensor, moment_shape: list[int], like: tf.Tensor) -> tf.Tensor:
    """With the clips and moments of `like`. One of the two is given as -1, so that an export computes no shapes."""
    clips, moments = like.shape[:2]
    return tf.reshape(values, [*([-1, moments] if moments else [clips or tf.shape(like)[0], -1]), *moment_shape])


def other_side(values: tf.Tensor) -> tf.Tensor:
    return tf.concat(tf.split(values, 2, 2)[::-1], 2)


def swapped_if(condition: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    return values * (1 - condition) + other_side(values) * condition
