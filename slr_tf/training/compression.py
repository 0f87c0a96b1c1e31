"""Quantisation-aware training and pruning, with tensorflow-model-optimization.

Its model wrappers reject Keras 3, so only its quantizers and its sparsity schedule are used.
"""

import os
from functools import cache
from typing import Any

import keras
import tensorflow as tf

from slr_tf.core.errors import needing_extra
from slr_tf.layers.internals import all_layers
from slr_tf.models import LandmarkModel

# Smaller layers save little, and lose the most.
_MIN_PRUNED_WEIGHTS = 4096
# The rest of the steps let the network recover.
_PRUNING_SHARE, _PRUNING_ROUNDS = 0.6, 20


def compress(model: LandmarkModel, steps: int, quantisation_aware: bool, sparsity: float) -> None:
    """Make the model's `fit` train for int8, prune to a `sparsity`, or both, over `steps` in all."""
    callbacks: list[keras.callbacks.Callback] = []
    if quantisation_aware:
        model.rounding = round_activations
        callbacks.append(RoundedWeights(model.network))
    if sparsity:
        callbacks.append(Pruning(model, sparsity, steps))
    model.make_callbacks = callbacks.copy


@cache
def _tfmot() -> Any:
    """The package. A plain import of it would switch `tf.keras`, and every program that this one starts, to Keras 2."""
    variable = "TF_USE_LEGACY_KERAS"
    earlier = os.environ.get(variable)
    _ = tf.keras.Model  # `tf.keras` makes its choice when first used, and keeps to it
    try:
        with needing_extra("compress"):
            import tensorflow_model_optimization as tfmot
    finally:
        os.environ.pop(variable, None)
        os.environ.update({} if earlier is None else {variable: earlier})
    return tfmot


def round_activations(values: tf.Tensor) -> tf.Tensor:
    """A batch as static int8 stores it: in 256 steps, which span a typical clip's lowest and highest value."""
    quantizer = _tfmot().quantization.keras.quantizers.MovingAverageQuantizer(8, False, False, narrow_range=False)
    wide = tf.cast(values, tf.float32)
    rows = tf.reshape(tf.stop_gradient(wide), [tf.shape(values)[0], -1])
    low, high = tf.reduce_mean(tf.reduce_min(rows, 1)), tf.reduce_mean(tf.reduce_max(rows, 1))
    limits = {"min_var": tf.minimum(low, 0), "max_var": tf.maximum(high, 1e-6)}
    return tf.cast(quantizer(wide, False, limits), values.dtype)


class RoundedWeights(keras.callbacks.Callback):
    """Takes each step from the weights as int8 stores them, and applies it to the exact ones."""

    def __init__(self, network: keras.layers.Layer) -> None:
        super().__init__()
        self._quantizer = _tfmot().quantization.keras.quantizers.LastValueQuantizer(8, True, True, narrow_range=True)
        self._kernels = _kernels(network)
        self._remainders: list[tf.Tensor] = []

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self._remainders = []
        for kernel in self._kernels:
            exact = tf.reshape(kernel, [-1, kernel.shape[-1]])
            limit = tf.maximum(tf.reduce_max(tf.abs(exact), 0), 1e-12)
            rounded = self._quantizer(exact, False, {"min_var": -limit, "max_var": limit})
            self._remainders.append(tf.reshape(exact - rounded, kernel.shape))
            kernel.assign(tf.reshape(rounded, kernel.shape))

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        for kernel, remainder in zip(self._kernels, self._remainders, strict=True):
            kernel.assign(kernel + remainder)


class Pruning(keras.callbacks.Callback):
    """Sets the smallest weights of each large layer to 0, up to a share `sparsity` (Zhu and Gupta, 2017).

    A pruned weight is known by being 0, so a run that goes on from a checkpoint needs no other state.
    """

    def __init__(self, model: LandmarkModel, sparsity: float, steps: int) -> None:
        super().__init__()
        interval = max(1, round(steps * _PRUNING_SHARE / _PRUNING_ROUNDS))
        end = max(1, round(steps * _PRUNING_SHARE) // interval) * interval
        self._schedule = _tfmot().sparsity.keras.PolynomialDecay(0.0, sparsity, 0, end, frequency=interval)
        spared = {weight.path for weight in model.label_weights()}
        large = (kernel for kernel in _kernels(model.network) if kernel.shape.num_elements() >= _MIN_PRUNED_WEIGHTS)
        self._kernels = [kernel for kernel in large if kernel.path not in spared]

    def on_train_begin(self, logs: Any = None) -> None:
        self._masks = [tf.sign(tf.abs(kernel)) for kernel in self._kernels]

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        prunes, share = self._schedule(int(self.model.optimizer.iterations))
        for number, kernel in enumerate(self._kernels):
            if prunes:
                sizes = tf.abs(kernel * self._masks[number])
                self._masks[number] = tf.cast(sizes > keras.ops.quantile(sizes, share), sizes.dtype)
            kernel.assign(kernel * self._masks[number])


def _kernels(network: keras.layers.Layer) -> list[keras.Variable]:
    """Those of the dense layers and the full convolutions."""
    layers = (each for each in all_layers(network) if isinstance(each, keras.layers.Dense | keras.layers.Conv2D))
    return [each.kernel for each in layers if each.trainable]
