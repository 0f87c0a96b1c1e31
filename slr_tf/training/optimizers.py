"""TensorFlow Addons' RectifiedAdam and Lookahead, with its names, arguments and updates, for Keras 3."""

import re
from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from slr_tf.layers.internals import optimized_variables, variable_index
from slr_tf.models import LandmarkModel
from slr_tf.models.network import path_in
from slr_tf.training.muon import Muon
from slr_tf.training.schedules import LearningRate, LinearWarmupAndDecay


@keras.saving.register_keras_serializable("slr_tf")
class RectifiedAdam(keras.optimizers.Optimizer):
    """RAdam (Liu et al., 2020): momentum alone until the variance can be trusted, then Adam, damped.

    Args:
        learning_rate: A number or a schedule.
        beta_1: The decay of the gradient's moving average.
        beta_2: The decay of the squared gradient's moving average.
        epsilon: Added to the divisor, to keep it above 0.
        weight_decay: Decoupled weight decay.
        amsgrad: Whether to divide by the largest average squared gradient so far.
        sma_threshold: How many steps that average must span before it is used.
        total_steps: If not 0, the rate rises and then falls linearly over this many steps.
        warmup_proportion: The share of `total_steps` in which the rate rises.
        min_lr: The rate at the end of `total_steps`.
        name: The optimizer's name.
        **kwargs: Those of any Keras optimizer, such as `global_clipnorm`.
    """

    def __init__(
        self,
        learning_rate: LearningRate = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        weight_decay: float | None = 0.0,
        amsgrad: bool = False,
        sma_threshold: float = 5.0,
        total_steps: int = 0,
        warmup_proportion: float = 0.1,
        min_lr: float = 0.0,
        name: str = "RectifiedAdam",
        **kwargs: Any,
    ) -> None:
        if total_steps:
            if not isinstance(learning_rate, float):
                raise ValueError("total_steps makes its own schedule, so learning_rate must be a number")
            learning_rate = LinearWarmupAndDecay(learning_rate, total_steps, warmup_proportion, min_lr)
        super().__init__(learning_rate=learning_rate, weight_decay=weight_decay or None, name=name, **kwargs)
        self.beta_1, self.beta_2, self.epsilon = beta_1, beta_2, epsilon
        self.amsgrad, self.sma_threshold = amsgrad, sma_threshold

    def build(self, variables: Sequence[keras.Variable]) -> None:
        if self.built:
            return
        super().build(variables)
        self._momentums, self._velocities = self.add_optimizer_variables(variables, ["momentum", "velocity"])
        if self.amsgrad:
            self._peak_velocities = self.add_optimizer_variables(variables, "peak_velocity")

    def update_step(self, gradient: tf.Tensor, variable: keras.Variable, learning_rate: tf.Tensor) -> None:
        gradient = tf.convert_to_tensor(ops.cast(gradient, variable.dtype))
        index = variable_index(self, variable)
        momentum, velocity = self._momentums[index], self._velocities[index]
        self.assign_add(momentum, (gradient - momentum) * (1 - self.beta_1))
        self.assign_add(velocity, (gradient * gradient - velocity) * (1 - self.beta_2))
        if self.amsgrad:
            self.assign(self._peak_velocities[index], ops.maximum(self._peak_velocities[index], velocity))
            velocity = self._peak_velocities[index]

        step = ops.cast(self.iterations + 1, variable.dtype)
        decayed_1, decayed_2 = ops.power(self.beta_1, step), ops.power(self.beta_2, step)
        # The length of the simple moving average that the velocity amounts to, in the limit and now.
        longest = 2 / (1 - tf.constant(self.beta_2, variable.dtype)) - 1
        window = longest - 2 * step * decayed_2 / (1 - decayed_2)
        damping = ops.sqrt((window - 4) / (longest - 4) * (window - 2) / (longest - 2) * longest / window)
        adaptive = damping / (ops.sqrt(velocity / (1 - decayed_2)) + self.epsilon)
        rate = ops.cast(learning_rate, variable.dtype) / (1 - decayed_1)
        self.assign_sub(variable, rate * momentum * ops.where(window >= self.sma_threshold, adaptive, 1.0))

    def get_config(self) -> dict[str, Any]:
        names = ("beta_1", "beta_2", "epsilon", "amsgrad", "sma_threshold")
        return super().get_config() | {name: getattr(self, name) for name in names}


@keras.saving.register_keras_serializable("slr_tf")
class Lookahead(keras.optimizers.Optimizer):
    """Lookahead (Zhang et al., 2019) over any optimizer.

    Args:
        optimizer: The optimizer that updates the fast weights.
        sync_period: After this many steps, the slow weights move towards the fast ones, which then restart from them.
        slow_step_size: The share of the way that the slow weights move.
        name: The optimizer's name.
    """

    def __init__(
        self,
        optimizer: keras.optimizers.Optimizer | str | dict[str, Any],
        sync_period: int = 6,
        slow_step_size: float = 0.5,
        name: str = "Lookahead",
    ) -> None:
        super().__init__(learning_rate=0.0, name=name)
        self.optimizer = keras.optimizers.get(optimizer)
        self.sync_period, self.slow_step_size = sync_period, slow_step_size

    @property
    def learning_rate(self) -> Any:
        return self.optimizer.learning_rate

    @learning_rate.setter
    def learning_rate(self, value: Any) -> None:
        self.optimizer.learning_rate = value

    @property
    def variables(self) -> list[keras.Variable]:
        return super().variables + self.optimizer.variables

    def build(self, variables: Sequence[keras.Variable]) -> None:
        if self.built:
            return
        super().build(variables)
        self.optimizer.build(variables)
        self._slow = self.add_optimizer_variables(variables, "slow")

    def apply(self, grads: Sequence[tf.Tensor], trainable_variables: Sequence[keras.Variable] | None = None) -> None:
        fast = list(trainable_variables or optimized_variables(self))
        self.build(fast)
        pairs = [(self._slow[variable_index(self, variable)], variable) for variable in fast]

        # At the first step and not in `build`, because weights may be loaded between the two.
        def start() -> None:
            for slow, variable in pairs:
                self.assign(slow, variable)

        def synchronise() -> None:
            for slow, variable in pairs:
                self.assign_add(slow, (variable - slow) * self.slow_step_size)
                self.assign(variable, slow)

        ops.cond(ops.equal(self.iterations, 0), start, lambda: None)
        self.optimizer.apply(grads, fast)
        self.iterations.assign_add(1)
        ops.cond(ops.equal(self.iterations % self.sync_period, 0), synchronise, lambda: None)

    def finalize_variable_values(self, var_list: Sequence[keras.Variable]) -> None:
        self.optimizer.finalize_variable_values(var_list)

    def get_config(self) -> dict[str, Any]:
        return {
            "optimizer": keras.optimizers.serialize(self.optimizer),
            "sync_period": self.sync_period,
            "slow_step_size": self.slow_step_size,
            "name": self.name,
        }


def Ranger(  # noqa: N802  (it stands for a class)
    learning_rate: LearningRate = 0.001, sync_period: int = 5, slow_step_size: float = 0.5, **kwargs: Any
) -> Lookahead:
    """Lookahead over RectifiedAdam.

    Args:
        learning_rate: A number or a schedule.
        sync_period: As for `Lookahead`.
        slow_step_size: As for `Lookahead`.
        **kwargs: For `RectifiedAdam`.
    """
    return Lookahead(RectifiedAdam(learning_rate, **kwargs), sync_period, slow_step_size)


@keras.saving.register_keras_serializable("slr_tf")
class SharedLossScale(keras.optimizers.LossScaleOptimizer):
    """Loss scaling for float16 that skips a step on every device if the gradients overflow on any.

    Keras's own asks only the first device, and does so before the gradients are summed.
    """

    def check_finite(self, grads: Sequence[tf.Tensor]) -> tf.Tensor:
        overflowed = tf.cast(~super().check_finite(grads), tf.float32)
        return tf.equal(tf.distribute.get_replica_context().all_reduce("SUM", overflowed), 0)


OPTIMIZERS = {"radam": RectifiedAdam, "ranger": Ranger, "adamw": keras.optimizers.AdamW, "muon": Muon}


def make_optimizer(
    name: str, rate: LearningRate, weight_decay: float, clip_norm: float | None, model: LandmarkModel
) -> keras.optimizers.Optimizer:
    """One of `OPTIMIZERS`, set up for a model.

    Args:
        name: "radam", "ranger", "adamw" or "muon".
        rate: The learning rate, or its schedule.
        weight_decay: Decoupled weight decay.
        clip_norm: The largest global norm of the gradients, or None for no limit.
        model: The model to train. Muon leaves the weights that depend on its labels to AdamW.
    """
    options: dict[str, Any] = {"weight_decay": weight_decay, "global_clipnorm": clip_norm}
    if name == "muon":
        paths = [re.escape(path_in(model.network, weight)) for weight in model.label_weights()]
        classifier = [f"(^|{re.escape(model.network.name)}/){path}$" for path in paths]
        options["adam_paths"] = ["embedding", *classifier]
    return OPTIMIZERS[name](rate, **options)
