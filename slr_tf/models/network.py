"""What a network takes and returns: the base class, and the checks that any network must pass."""

import re
from collections.abc import Mapping
from typing import Any

import keras
import tensorflow as tf

from slr_tf.core.errors import InputError, describe
from slr_tf.features import Preprocessor
from slr_tf.layers.basic import Block
from slr_tf.tasks import Task

Outputs = dict[str, Any]


class Network(Block):
    """A backbone and a head. Calling it runs both, and returns a dict.

    - "logits": [batch, classes], or [batch, time, classes] for fingerspelling.
    - "embedding": what the classifier reads, [batch, width] or [batch, time, width].
    - "auxiliary", if there are any: a list of further logits, which share the loss and are never exported.

    A subclass defines `call_backbone` and `call_head`. It may define `label_layers()`, which returns the layers whose
    weights depend on the labels.
    """

    def call_backbone(self, features: tf.Tensor) -> Outputs:
        """The "embedding", and whatever else the head needs.

        Args:
            features: A preprocessor's features. A network for features of varying length also takes their `mask`.
        """
        raise NotImplementedError

    def call_head(self, backbone: Outputs) -> Outputs:
        """The "logits", and any "auxiliary" ones.

        Args:
            backbone: What `call_backbone` returned.
        """
        raise NotImplementedError

    def call(self, features: tf.Tensor, mask: tf.Tensor | None = None) -> Outputs:
        backbone = self.call_backbone(features, **({} if mask is None else {"mask": mask}))
        return {"embedding": backbone["embedding"], **self.call_head(backbone)}


def name_outputs(outputs: Any) -> Outputs:
    """Any network's outputs by name. It may return a dict, bare logits, or logits and then auxiliary ones."""
    if not isinstance(outputs, Mapping):
        logits, *auxiliary = tf.nest.flatten(outputs)
        return {"logits": logits, "auxiliary": auxiliary}
    if "logits" not in outputs or not outputs.keys() <= {"logits", "embedding", "auxiliary"}:
        raise InputError(f'it returns {list(outputs)}; return "logits", and optionally "embedding" and "auxiliary"')
    return {**outputs, "auxiliary": tf.nest.flatten(outputs.get("auxiliary", []))}


def run_network(
    network: keras.layers.Layer, preprocessor: Preprocessor, inputs: Mapping[str, tf.Tensor], training: bool = False
) -> Outputs:
    """Call a network on the preprocessor's `inputs`, with a mask if they may hold padding."""
    features, masking = inputs["features"], {}
    if preprocessor.variable_length and "length" in inputs:
        masking["mask"] = tf.sequence_mask(inputs["length"], tf.shape(features)[1])
    return name_outputs(network(features, training=training, **masking))


def build_and_check(network: keras.layers.Layer, preprocessor: Preprocessor, task: Task, classes: int) -> Outputs:
    """A network's outputs for a made-up clip. This creates its weights, and checks it against its features and task."""
    # A network for features of any length must take more than the length that it was built with.
    for frames in (16, 24) if preprocessor.variable_length else (16,):
        inputs = preprocessor(tf.ones([frames, len(preprocessor.points), 3]))
        try:
            outputs = run_network(network, preprocessor, inputs)
        except InputError:
            raise
        except (TypeError, ValueError, IndexError, tf.errors.InvalidArgumentError) as error:
            given = f"{type(preprocessor).__name__} gives features of shape {list(inputs['features'].shape)}"
            mask = ", whose length varies, and a `mask`" if preprocessor.variable_length else ""
            # Keras puts the original message in bold, inside a longer one.
            bold = re.search(r"\x1b\[1m([^\n\x1b]+)", str(error))
            cause = bold[1] if bold else describe(error)
            raise InputError(f"it does not fit its features. {given}{mask}. It raised: {cause}") from error
        for logits in (outputs["logits"], *outputs["auxiliary"]):
            shape = list(getattr(logits, "shape", []))
            # Decoding ignores spare classes between the characters and the blank.
            fits = len(shape) == 3 and shape[-1] >= classes if task.per_frame else shape[1:] == [classes]
            if not fits or shape[0] != 1:
                wanted = f"[1, time, {classes}]" if task.per_frame else f"[1, {classes}]"
                raise InputError(f"for one clip it returns logits of shape {shape}, and {task.name} need {wanted}")
    return outputs


def path_in(network: keras.layers.Layer, weight: keras.Variable) -> str:
    """A weight's path, without the names of the network and of what holds it."""
    return weight.path.split(f"{network.name}/")[-1]
