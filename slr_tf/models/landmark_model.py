"""A network together with its preprocessor and its labels."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from slr_tf.batches import Clips
from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import Clip
from slr_tf.features import Preprocessor
from slr_tf.layers.internals import MultiWorkerModel
from slr_tf.layers.rounding import Rounding, rounding_by
from slr_tf.models.network import Outputs, build_and_check, name_outputs, run_network
from slr_tf.tasks import TASKS, Task
from slr_tf.tasks.task import Logits

_CLIPS_PER_CALL = 16
_UNTRAINED_MARGIN = 10.0


@keras.saving.register_keras_serializable("slr_tf")
class LandmarkModel(MultiWorkerModel):
    """A Keras model from the output of its `preprocessor` to logits, in the order of `labels`.

    Args:
        network: Gets the features and, if they vary in length, a `mask` [batch, time]. It returns a dict as a `Network`
            does, or bare logits, or logits and then auxiliary ones.
        preprocessor: Turns landmarks into the network's features.
        task: The task, with its labels.
        auxiliary_weight: The share of the loss that goes to the auxiliary logits.
        distillation_weight: The share of the loss that goes to matching a teacher, in batches with "soft_targets".
        distillation_temperature: Divides the logits before they are compared with the teacher's.
        untrained: The classes that had no training clip. They keep their place among the logits, and score lowest.
        make_network: The function of the number of classes that made the network. See `label_weights`.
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
        make_network: Callable[[int], keras.layers.Layer] | None = None,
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
        # These belong to one training, and are not saved.
        self._make_network = make_network
        self.rounding: Rounding | None = None
        self.make_callbacks: Callable[[], list[keras.callbacks.Callback]] = list
        self.built = True
        self.has_embedding = "embedding" in build_and_check(network, preprocessor, task, task.num_classes)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.task.labels

    def call(self, inputs: Mapping[str, tf.Tensor], training: bool = False) -> Any:
        """The logits. In training, a network with auxiliary logits gives a dict of both."""
        outputs = self.named_outputs(inputs, training)
        if training and outputs["auxiliary"]:
            return {"logits": outputs["logits"], "auxiliary": outputs["auxiliary"]}
        return outputs["logits"]

    def named_outputs(self, inputs: Mapping[str, tf.Tensor], training: bool = False) -> Outputs:
        """The network's "logits", its list of "auxiliary" logits, and its "embedding" if it has one, in float32.

        Args:
            inputs: What the preprocessor returned. Leave out "length" to say that there is no padding.
            training: Whether to run as in training, with dropout.
        """
        if not isinstance(inputs, Mapping):
            raise InputError("a model takes features: call model(model.preprocessor(clip)), or model.predict(clip)")
        with rounding_by(self.rounding if training else None):
            outputs = run_network(self.network, self.preprocessor, inputs, training)
        # The copy sheds any mask that Keras has attached, which the loss would take for one over clips.
        outputs = tf.nest.map_structure(lambda each: tf.identity(tf.cast(each, tf.float32)), outputs)
        if self.untrained and not training:
            logits = outputs["logits"]
            is_untrained = np.isin(range(logits.shape[-1]), self.untrained).astype(np.float32)
            lowest = tf.reduce_min(logits, -1, keepdims=True) - _UNTRAINED_MARGIN
            outputs["logits"] += (lowest - logits) * is_untrained
        return outputs

    def predict(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        """The logits of one clip, [classes] or [time, classes]; or Keras's `predict`, for a dataset of features.

        Args:
            x: A clip [frames, 543 or 115, 3], or what `Recipe.dataset` or the preprocessor returned.
            *args: For Keras's `predict`.
            **kwargs: For Keras's `predict`.
        """
        if isinstance(x, np.ndarray | tf.Tensor):
            return self._clip_outputs(x)["logits"].numpy()[0]
        return super().predict(x, *args, **kwargs)

    def embed(self, clip: Clip) -> np.ndarray:
        """What the classifier reads: [width] for a sign, or [time, width] for fingerspelling.

        Args:
            clip: Landmarks [frames, 543 or 115, 3].
        """
        outputs = self._clip_outputs(clip)
        if "embedding" not in outputs:
            raise InputError('this network has no embedding; make it return {"logits": ..., "embedding": ...}')
        return outputs["embedding"].numpy()[0]

    def label_weights(self) -> list[keras.Variable]:
        """The weights that depend on the labels: those of the network's `label_layers()`, if it has that method.

        Otherwise they are the weights that change shape when `make_network` is asked for one more class.
        """
        if hasattr(self.network, "label_layers"):
            return [weight for layer in self.network.label_layers() for weight in layer.weights]
        if self._make_network is None:
            raise InputError("give the network a label_layers() method that returns its classifier")
        wider = self._make_network(self.task.num_classes + 1)
        build_and_check(wider, self.preprocessor, self.task, self.task.num_classes + 1)
        pairs = zip(self.network.weights, wider.weights, strict=False)
        return [weight for weight, other in pairs if weight.shape != other.shape]

    def fit(self, *args: Any, callbacks: Iterable[keras.callbacks.Callback] | None = None, **kwargs: Any) -> Any:
        return super().fit(*args, callbacks=[*self.make_callbacks(), *(callbacks or ())], **kwargs)

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, sample_weight: Any = None, training: bool = True
    ) -> tf.Tensor:
        outputs, loss_of = name_outputs(y_pred), super().compute_loss
        loss = loss_of(x, y, outputs["logits"], sample_weight, training)
        if auxiliary := [loss_of(x, y, logits, sample_weight, training) for logits in outputs["auxiliary"]]:
            loss += self.auxiliary_weight * (sum(auxiliary) / len(auxiliary) - loss)
        if "soft_targets" in x:
            temperature = self.distillation_temperature
            divergence = keras.losses.KLDivergence()(x["soft_targets"], tf.nn.softmax(outputs["logits"] / temperature))
            loss += self.distillation_weight * (temperature**2 * divergence - loss)
        return loss

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> dict[str, tf.Tensor]:
        return super().compute_metrics(x, y, name_outputs(y_pred)["logits"], sample_weight)

    def logit_frames(self, frames: np.ndarray) -> np.ndarray:
        """How many frames of logits a fingerspelling network gives for clips of these lengths."""
        if not self.preprocessor.variable_length:
            frames = np.full_like(frames, self.preprocessor.max_input_frames or 1)
        return -(-frames // getattr(self.network, "stride", 1))

    def clip_logits(self, clips: Iterable[Clip]) -> Iterator[Logits]:
        """The logits of many clips, faster than `predict` on each.

        Args:
            clips: Landmarks, each [frames, 543 or 115, 3].
        """
        return map(self.task.without_padding, self._each_clip(clips, "logits"))

    def clip_embeddings(self, clips: Iterable[Clip]) -> Iterator[np.ndarray]:
        """The embeddings of many clips of isolated signs, faster than `embed` on each.

        Args:
            clips: Landmarks, each [frames, 543 or 115, 3].
        """
        return self._each_clip(clips, "embedding")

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
        network = keras.saving.deserialize_keras_object(options.pop("network"))
        preprocessor = keras.saving.deserialize_keras_object(options.pop("preprocessor"))
        return cls(network, preprocessor, TASKS[options.pop("task")](tuple(options.pop("labels"))), **options)

    def get_build_config(self) -> None:
        """The constructor builds the model, so a saved one has nothing more to do."""

    def _each_clip(self, clips: Iterable[Clip], output: str) -> Iterator[np.ndarray]:
        points = self.preprocessor.points

        @tf.function(
            input_signature=[tf.TensorSpec([None, len(points), 3]), tf.TensorSpec([None], tf.int32)], autograph=False
        )
        def infer(frames: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
            return self.named_outputs(self.preprocessor(frames, length))[output]

        remaining = iter(clips)
        while group := list(islice(remaining, _CLIPS_PER_CALL)):
            packed = Clips.from_arrays(group, points)
            yield from infer(packed.frames, packed.length).numpy()

    def _clip_outputs(self, clip: Clip) -> Outputs:
        clips = Clips.from_arrays([clip], self.preprocessor.points)
        if not len(clip):
            raise InputError("the clip has no frames")
        return self.named_outputs(self.preprocessor(clips.frames))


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
