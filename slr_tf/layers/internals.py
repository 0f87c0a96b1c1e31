"""Every use of a private part of Keras or TensorFlow. Check these first after upgrading either."""

from typing import Any

import keras
import tensorflow as tf


def is_under_xla() -> bool:
    """Whether the graph that is being traced will be compiled by XLA."""
    return tf.__internal__.get_enclosing_xla_context() is not None


def all_layers(layer: keras.layers.Layer) -> list[keras.layers.Layer]:
    """The layer and those inside it, at any depth."""
    return layer._flatten_layers()


def variable_index(optimizer: keras.optimizers.Optimizer, variable: keras.Variable) -> int:
    """The variable's place among those that the optimizer was built for. It may be one device's copy."""
    return optimizer._get_variable_index(variable)


def optimized_variables(optimizer: keras.optimizers.Optimizer) -> list[keras.Variable]:
    """The variables that the optimizer was built for."""
    return optimizer._trainable_variables


class MultiWorkerModel(keras.Model):
    """A model whose `fit` and `evaluate` work on several workers, where Keras's own fail."""

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        # Under a strategy, Keras builds from the mean of all replicas' batches, which fails across workers and
        # for batches of different lengths. One replica's batch is enough.
        if iterator is not None and self._distribute_strategy is not None:
            _, _, batches = next(iter(iterator))
            data_batch = self.distribute_strategy.experimental_local_results(next(batches))[0]
        super()._maybe_symbolic_build(data_batch=data_batch)

    def train_step(self, data: Any) -> dict[str, tf.Tensor]:
        return self._reducible(super().train_step(data))

    def test_step(self, data: Any) -> dict[str, tf.Tensor]:
        return self._reducible(super().test_step(data))

    def _reducible(self, logs: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        # Across workers Keras averages each log over its first axis, which a scalar lacks.
        strategy = self.distribute_strategy
        if isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy) and strategy.cluster_resolver.task_type:
            return {name: value[None] for name, value in logs.items()}
        return logs
