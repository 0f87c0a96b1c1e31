"""TensorFlow Addons' RectifiedAdam and Lookahead, with its names, arguments and updates, for Keras 3."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from slr_tf.models import LandmarkModel
from slr_tf.training.schedules import LearningRate, LinearWarmupAndDecay


@keras.saving.register_keras_serializable("slr_tf")
class RectifiedAdam(keras.optimizers.Optimizer):
    """RAdam (Liu et al., 2020): momentum alone until the variance can be trusted, then Adam, damped.

    Weight decay is decoupled. With `total_steps`, the rate rises over `warmup_proportion` of them and then falls
    linearly to `min_lr`.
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

    def _backend_update_step(self, grads: Any, trainable_variables: Any, learning_rate: tf.Tensor) -> None:
        # The step's scalars ride in place of the rate, so that they are worked out once and not for each variable.
        step = ops.cast(self.iterations + 1, "float32")
        decayed_1, decayed_2 = ops.power(self.beta_1, step), ops.power(self.beta_2, step)
        longest = 2 / (1 - tf.constant(self.beta_2)) - 1
        window = longest - 2 * step * decayed_2 / (1 - decayed_2)
        damping = ops.sqrt((window - 4) / (longest - 4) * (window - 2) / (longest - 2) * longest / window)
        adaptive = ops.stack([learning_rate * damping / (1 - decayed_1), ops.rsqrt(1 - decayed_2), self.epsilon])
        plain = ops.stack([learning_rate / (1 - decayed_1), 0.0, 1.0])
        scalars = tuple(tf.unstack(ops.where(window >= self.sma_threshold, adaptive, plain)))
        super()._backend_update_step(grads, trainable_variables, scalars)

    def update_step(self, gradient: tf.Tensor, variable: keras.Variable, scalars: tuple[tf.Tensor, ...]) -> None:
        rate, correction, floor = (ops.cast(scalar, variable.dtype) for scalar in scalars)
        gradient = tf.convert_to_tensor(ops.cast(gradient, variable.dtype))
        index = self._get_variable_index(variable)
        momentum, velocity = self._momentums[index], self._velocities[index]
        self.assign_add(momentum, (gradient - momentum) * (1 - self.beta_1))
        self.assign_add(velocity, (gradient * gradient - velocity) * (1 - self.beta_2))
        if self.amsgrad:
            self.assign(self._peak_velocities[index], ops.maximum(self._peak_velocities[index], velocity))
            velocity = self._peak_velocities[index]
        self.assign_sub(variable, rate * momentum / (ops.sqrt(velocity) * correction + floor))

    def get_config(self) -> dict[str, Any]:
        names = ("beta_1", "beta_2", "epsilon", "amsgrad", "sma_threshold")
        return super().get_config() | {name: getattr(self, name) for name in names}


@keras.saving.register_keras_serializable("slr_tf")
class Lookahead(keras.optimizers.Optimizer):
    """Lookahead (Zhang et al., 2019) over any optimizer.

    Every `sync_period` steps, slow weights move `slow_step_size` of the way to the fast ones, which restart there.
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
        fast = list(trainable_variables or self._trainable_variables)
        self.build(fast)
        pairs = [(self._slow[self._get_variable_index(variable)], variable) for variable in fast]

        # At the first step and not in `build`, because weights may be loaded between the two.
        def start() -> None:
            for slow, variable in pairs:
                self.assign(slow, variable)

        def synchronise() -> None:
            for slow, variable in pairs:
                self.assign_add(slow, (variable - slow) * self.slow_step_size)
                self.assign(variable, slow)

        ops.cond(ops.equal(self._iterations, 0), start, lambda: None)
        self.optimizer.apply(grads, fast)
        self._iterations.assign_add(1)
        ops.cond(ops.equal(self._iterations % self.sync_period, 0), synchronise, lambda: None)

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
    """Lookahead over RectifiedAdam, which takes the other arguments."""
    return Lookahead(RectifiedAdam(learning_rate, **kwargs), sync_period, slow_step_size)


@keras.saving.register_keras_serializable("slr_tf")
class SharedLossScale(keras.optimizers.LossScaleOptimizer):
    """Loss scaling for float16 that skips a step on every device if the gradients overflow on any.

    Keras's own asks only the first device, and does so before the gradients are summed.
    """

    def check_finite(self, grads: Sequence[tf.Tensor]) -> tf.Tensor:
        overflowed = tf.cast(~super().check_finite(grads), tf.float32)
        return tf.equal(tf.distribute.get_replica_context().all_reduce("SUM", overflowed), 0)


OPTIMIZERS = {"radam": RectifiedAdam, "ranger": Ranger, "adamw": keras.optimizers.AdamW, "muon": keras.optimizers.Muon}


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
        # Less momentum than Keras's default suits runs of a few thousand steps.
        options |= {"momentum": 0.9, "ns_steps": 4, "adam_weight_decay": weight_decay, "exclude_layers": ["classifier"]}
    return OPTIMIZERS[name](rate, **options)
