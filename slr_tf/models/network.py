"""What a network returns, and the base of the built-in ones."""

from collections.abc import Mapping
from typing import Any

import keras
import tensorflow as tf

from slr_tf.core.errors import InputError
from slr_tf.layers.basic import Block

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


def path_in(network: keras.layers.Layer, weight: keras.Variable) -> str:
    """A weight's path, without the names of the network and of what holds it."""
    return weight.path.split(f"{network.name}/")[-1]
