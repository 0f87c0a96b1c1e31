"""The weighted sum of several models' logits."""

import json
from collections.abc import Sequence

import tensorflow as tf

from slr_tf.models.landmark_model import LandmarkModel


def member_scope(number: int) -> str:
    """In the names of a member's operations, and not in those of the preprocessing."""
    return f"ensemble_member_{number}_network"


def ensemble_logits(
    models: Sequence[LandmarkModel], weights: Sequence[float], frames: tf.Tensor, length: tf.Tensor | None = None
) -> tf.Tensor:
    """For clips laid end to end, or with no `length` for one clip, which then needs no padding mask."""
    features: dict[str, dict[str, tf.Tensor]] = {}
    terms = []
    for number, (model, weight) in enumerate(zip(models, weights, strict=True)):
        config = model.preprocessor.get_config() | {"name": type(model.preprocessor).__qualname__}
        key = json.dumps(config, sort_keys=True)
        if key not in features:
            features[key] = model.preprocessor(frames, length)
        inputs = {"features": features[key]["features"]} if length is None else features[key]
        with tf.name_scope(member_scope(number)):
            terms.append(model(inputs, training=False) * weight)
    return sum(terms[1:], terms[0])
