"""Arithmetic on points that may be missing.

NaN is replaced once, by 0 and a mask beside it. After that everything is products and sums, which XNNPACK runs;
it has no kernels for comparing, selecting or gathering.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from slr_tf.batches.batch import fill_missing
from slr_tf.batches.timeline import Timeline

TINY = 1e-12


class Masked(NamedTuple):
    """`values` [frames, points, axes] are 0 where `present` [frames, points, 1] is 0."""

    values: tf.Tensor
    present: tf.Tensor


def mask_missing(points: tf.Tensor) -> Masked:
    """A point is missing if it is NaN or all zeros."""
    values = fill_missing(points)
    return Masked(values, tf.minimum(tf.reduce_sum(tf.abs(values), -1, keepdims=True) / TINY, 1.0))


def split(points: Masked, sizes: Sequence[int]) -> list[Masked]:
    return list(map(Masked, tf.split(points.values, sizes, 1), tf.split(points.present, sizes, 1)))


def standardise(points: Masked, timeline: Timeline) -> Masked:
    """With one mean and one standard deviation over all the coordinates that a clip has."""
    count = tf.maximum(timeline.total(points.present) * points.values.shape[-1], 1.0)
    centred = (points.values - timeline.per_frame(timeline.total(points.values) / count)) * points.present
    scale = tf.math.rsqrt(timeline.total(centred * centred) / count + TINY)
    return Masked(centred * timeline.per_frame(scale), points.present)


def change_since(points: Masked, timeline: Timeline, lag: int) -> tf.Tensor:
    """p[t] - p[t - lag], or 0 where either is missing or outside the clip."""
    both = points.present * timeline.shift(points.present, lag)
    return (points.values - timeline.shift(points.values, lag)) * both


def differences(points: Masked, pairs: Sequence[tuple[int, int]]) -> tf.Tensor:
    """second - first for each pair of positions: [frames, axes, pairs], 0 where either is missing."""
    matrix = difference_matrix(points.values.shape[1], pairs)
    both = tf.nn.relu(_mix_points(points.present, np.abs(matrix)) - 1)
    return _mix_points(points.values, matrix) * both


def difference_matrix(count: int, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
    """[count, pairs]. Multiplying by it is faster than gathering."""
    matrix = np.zeros((count, len(pairs)), np.float32)
    for column, (first, second) in enumerate(pairs):
        matrix[[first, second], column] = -1, 1
    return matrix


def step(values: tf.Tensor) -> tf.Tensor:
    """1 where positive, else 0."""
    return tf.minimum(tf.nn.relu(values * 1e12), 1.0)


def clip_mean(values: tf.Tensor, weights: tf.Tensor, timeline: Timeline) -> tf.Tensor:
    """The weighted mean of per-frame values over each clip, for each of its frames. It is 0 where all weights are."""
    return timeline.per_frame(timeline.sum(values * weights) / (timeline.sum(weights) + TINY))


def flatten(values: tf.Tensor) -> tf.Tensor:
    """[frames, a, b] as [frames, a * b]."""
    return tf.reshape(values, [-1, values.shape[1] * values.shape[2]])


def _mix_points(values: tf.Tensor, matrix: np.ndarray) -> tf.Tensor:
    _, points, axes = values.shape
    rows = tf.reshape(tf.transpose(values, [0, 2, 1]), [-1, points])
    return tf.reshape(rows @ matrix, [-1, axes, matrix.shape[1]])
