"""The Muon optimizer, written for small networks on a CPU, where Keras's own takes as long as the gradients."""

import re
from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from slr_tf.layers.internals import variable_index
from slr_tf.training.schedules import LearningRate

# Each is (a, b, c) of a polynomial a s + b s^3 + c s^5 in the singular values. They are minimax fits, which in turn
# bring every value from 0.03 to 1 within 0.39 of 1. The usual fixed polynomial needs four steps to do as well.
_POLYNOMIALS = ((7.299, -20.171, 14.454), (2.907, -2.137, 0.456))
# The size of an update's entries. With it, AdamW's learning rate and weight decay carry over (Liu et al., 2025).
_UPDATE_RMS = 0.2
_ADAM_BETA_2, _ADAM_EPSILON = 0.999, 1e-7


@keras.saving.register_keras_serializable("slr_tf")
class Muon(keras.optimizers.Optimizer):
    """Muon (Jordan et al., 2024): Nesterov momentum, made nearly orthogonal. Weights that are not matrices use AdamW.

    Args:
        learning_rate: A number or a schedule.
        momentum: The decay of the gradient's moving average.
        adam_paths: Regular expressions for the paths of matrices that use AdamW too.
        **kwargs: Those of any Keras optimizer, such as `weight_decay`.
    """

    def __init__(
        self,
        learning_rate: LearningRate = 0.001,
        momentum: float = 0.9,
        adam_paths: Sequence[str] = ("embedding",),
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.momentum, self.adam_paths = momentum, list(adam_paths)

    def uses_adam(self, variable: keras.Variable) -> bool:
        return len(variable.shape) != 2 or any(re.search(pattern, variable.path) for pattern in self.adam_paths)

    def build(self, variables: Sequence[keras.Variable]) -> None:
        if self.built:
            return
        super().build(variables)
        self._momentums = self.add_optimizer_variables(variables, "momentum")
        self._velocities = [
            self.add_variable_from_reference(each, "velocity") if self.uses_adam(each) else None for each in variables
        ]

    @tf.autograph.experimental.do_not_convert
    def update_step(self, gradient: tf.Tensor, variable: keras.Variable, learning_rate: tf.Tensor) -> None:
        gradient = tf.cast(tf.convert_to_tensor(gradient), variable.dtype)
        index = variable_index(self, variable)
        momentum, velocity = self._momentums[index], self._velocities[index]
        average = self.momentum * momentum.value + gradient
        self.assign(momentum, average)
        if velocity is None:
            scale = _UPDATE_RMS * max(variable.shape) ** 0.5
            update = orthogonalise(gradient + self.momentum * average, learning_rate * scale)
        else:
            squares = _ADAM_BETA_2 * velocity.value + (1 - _ADAM_BETA_2) * tf.square(gradient)
            self.assign(velocity, squares)
            step = tf.cast(self.iterations.value + 1, variable.dtype)
            rate = learning_rate * (1 - self.momentum) * tf.sqrt(1 - _ADAM_BETA_2**step) / (1 - self.momentum**step)
            update = rate * average / (tf.sqrt(squares) + _ADAM_EPSILON)
        self.assign_sub(variable, update)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"momentum": self.momentum, "adam_paths": self.adam_paths}


def orthogonalise(matrix: tf.Tensor, scale: tf.Tensor | float = 1.0) -> tf.Tensor:
    """A matrix with the same singular vectors, and singular values near `scale`."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    identity = tf.eye(min(matrix.shape))
    for number, (a, b, c) in enumerate(_POLYNOMIALS):
        gram = tf.matmul(matrix, matrix, transpose_a=is_tall, transpose_b=not is_tall)
        gain = scale if number == len(_POLYNOMIALS) - 1 else 1.0
        if number == 0:
            # The Gram matrix's norm bounds the largest singular value more tightly than the matrix's own norm does.
            bound = tf.norm(gram) + 1e-18
            gram, gain = gram / bound, gain * tf.math.rsqrt(bound)
        factor = (gain * a) * identity + gram @ ((gain * b) * identity + (gain * c) * gram)
        matrix = matrix @ factor if is_tall else factor @ matrix
    return matrix
