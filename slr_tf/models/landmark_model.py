"""A network together with its preprocessor and its labels."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from slr_tf.batches import Clips
from slr_tf.core.landmarks import Clip
from slr_tf.features import Preprocessor
from slr_tf.layers.rounding import Rounding, rounding_by
from slr_tf.tasks import TASKS, Task
from slr_tf.tasks.task import Logits

_CLIPS_PER_CALL = 16
_UNTRAINED_MARGIN = 10.0


@keras.saving.register_keras_serializable("slr_tf")
class LandmarkModel(keras.Model):
    """Takes the output of its `preprocessor` and returns logits, in the order of `task.labels`.

    The network gets the features and, if they vary in length, a `mask` [batch, time]. It returns logits, or logits
    and then auxiliary ones. The latter share `auxiliary_weight` of the loss and are never exported.
    Where a batch carries a teacher's "soft_targets", matching those takes `distillation_weight` of the loss.
    The classes in `untrained` had no training clip. They keep their place among the logits, and always score lowest.
    """

    def __init__(
        self,
        network: keras.layers.Layer,
        preprocessor: Preprocessor,
        task: Task,
        auxiliary_weight: float = 0.0,
        distillation_weight: float = 0.0,
        distillation_temperature: float = 1.0,
        untrained: Sequence[int] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.network = network
        self.preprocessor = preprocessor
        self.task = task
        self.auxiliary_weight = auxiliary_weight
        self.distillation_weight = distillation_weight
        self.distillation_temperature = distillation_temperature
        self.untrained = tuple(untrained)
        # For compression. They belong to one training, and are not saved.
        self.rounding: Rounding | None = None
        self.make_callbacks: Callable[[], list[keras.callbacks.Callback]] = list
        self.built = True
        self(preprocessor(tf.ones([4, len(preprocessor.points), 3])))

    @property
    def labels(self) -> tuple[str, ...]:
        return self.task.labels

    def call(self, inputs: Mapping[str, tf.Tensor], training: bool = False) -> Any:
        """Leave "length" out of `inputs` to say that there is no padding."""
        features = inputs["features"]
        masking = {}
        if self.preprocessor.variable_length and "length" in inputs:
            masking["mask"] = tf.sequence_mask(inputs["length"], tf.shape(features)[1])
        with rounding_by(self.rounding if training else None):
            outputs = tf.nest.flatten(self.network(features, training=training, **masking))
        # The copy sheds any mask that Keras has attached, which the loss would take for one over clips.
        outputs = [tf.identity(tf.cast(each, tf.float32)) for each in outputs]
        if self.untrained and not training:
            is_untrained = np.isin(range(outputs[0].shape[-1]), self.untrained).astype(np.float32)
            lowest = tf.reduce_min(outputs[0], -1, keepdims=True) - _UNTRAINED_MARGIN
            outputs[0] += (lowest - outputs[0]) * is_untrained
        return tuple(outputs) if training and len(outputs) > 1 else outputs[0]

    def fit(self, *args: Any, callbacks: Iterable[keras.callbacks.Callback] | None = None, **kwargs: Any) -> Any:
        return super().fit(*args, callbacks=[*self.make_callbacks(), *(callbacks or ())], **kwargs)

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, sample_weight: Any = None, training: bool = True
    ) -> tf.Tensor:
        logits, *auxiliary = tf.nest.flatten(y_pred)
        compute = super().compute_loss
        loss, *others = (compute(x, y, each, sample_weight, training) for each in (logits, *auxiliary))
        if others:
            loss += self.auxiliary_weight * (sum(others) / len(others) - loss)
        if "soft_targets" in x:
            temperature = self.distillation_temperature
            divergence = keras.losses.KLDivergence()(x["soft_targets"], tf.nn.softmax(logits / temperature))
            loss += self.distillation_weight * (temperature**2 * divergence - loss)
        return loss

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> dict[str, tf.Tensor]:
        return super().compute_metrics(x, y, tf.nest.flatten(y_pred)[0], sample_weight)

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

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        # Under a strategy, Keras builds from the mean of all replicas' batches, which fails across workers and
        # for batches of different lengths. One replica's batch says as much.
        if iterator is not None and self._distribute_strategy is not None:
            _, _, batches = next(iter(iterator))
            data_batch = self.distribute_strategy.experimental_local_results(next(batches))[0]
        super()._maybe_symbolic_build(data_batch=data_batch)

    def logit_frames(self, frames: np.ndarray) -> np.ndarray:
        """How many frames of logits a fingerspelling network gives for clips of these lengths."""
        if not self.preprocessor.variable_length:
            frames = np.full_like(frames, self.preprocessor.max_input_frames or 1)
        return -(-frames // getattr(self.network, "stride", 1))

    def clip_logits(self, clips: Iterable[Clip]) -> Iterator[Logits]:
        """The logits of each clip [frames, 543 or 115, 3]."""
        points = self.preprocessor.points

        @tf.function(
            input_signature=[tf.TensorSpec([None, len(points), 3]), tf.TensorSpec([None], tf.int32)], autograph=False
        )
        def infer(frames: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
            return self(self.preprocessor(frames, length))

        remaining = iter(clips)
        while group := list(islice(remaining, _CLIPS_PER_CALL)):
            packed = Clips.from_arrays(group, points)
            yield from map(self.task.without_padding, infer(packed.frames, packed.length).numpy())

    def clone(self, **network_options: Any) -> "LandmarkModel":
        """A float32 copy with the same weights, and with those of `network_options` that its network has."""
        config = self.get_config()
        options = config["network"]["config"]
        options.update({name: value for name, value in network_options.items() if name in options})
        with dtype_policy("float32"):
            twin = self.from_config(config)
        twin.set_weights(self.get_weights())
        return twin

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "network": _without_dtype_policies(keras.saving.serialize_keras_object(self.network)),
            "preprocessor": keras.saving.serialize_keras_object(self.preprocessor),
            "task": self.task.name,
            "labels": list(self.labels),
            "auxiliary_weight": self.auxiliary_weight,
            "distillation_weight": self.distillation_weight,
            "distillation_temperature": self.distillation_temperature,
            "untrained": list(self.untrained),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "LandmarkModel":
        options = dict(config)
        layers = [keras.saving.deserialize_keras_object(options.pop(name)) for name in ("network", "preprocessor")]
        return cls(layers[0], layers[1], TASKS[options.pop("task")](tuple(options.pop("labels"))), **options)

    def get_build_config(self) -> None:
        """The constructor builds the model, so a saved one has nothing more to do."""


@contextmanager
def dtype_policy(name: str) -> Iterator[None]:
    """Build layers in one precision without changing it for the rest of the program."""
    earlier = keras.config.dtype_policy()
    keras.config.set_dtype_policy(name)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(earlier)


def _without_dtype_policies(config: Any) -> Any:
    """Precision belongs to the device that a model runs on, not to the saved model."""
    if isinstance(config, dict):
        kept = (item for item in config.items() if not (item[0] == "dtype" and isinstance(item[1], dict)))
        return {name: _without_dtype_policies(value) for name, value in kept}
    return list(map(_without_dtype_policies, config)) if isinstance(config, list) else config
