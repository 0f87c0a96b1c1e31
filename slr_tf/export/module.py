"""An ensemble with its preprocessing as one tf.Module, and that as a float32 TFLite model."""

import math
from collections.abc import Sequence

import tensorflow as tf

from slr_tf.models import LandmarkModel
from slr_tf.models.ensemble import ensemble_logits
from slr_tf.training.objectives import objective_for


class EnsembleModule(tf.Module):
    """`serve` takes one clip as `inputs`, in the competition's form, and returns `outputs`."""

    def __init__(self, models: Sequence[LandmarkModel], weights: Sequence[float]) -> None:
        super().__init__()
        task = models[0].task

        def serve(inputs: tf.Tensor) -> dict[str, tf.Tensor]:
            count = tf.shape(inputs)[0]
            width = math.prod(task.input_shape)
            # An empty clip gets one frame, in which every point is missing. Padding is quickest on long rows.
            rows = tf.pad(tf.reshape(inputs, [-1, width]), [[0, tf.maximum(1 - count, 0)], [0, 0]])
            frames = tf.reshape(rows, [-1, width // 3, 3])
            return objective_for(task).outputs(ensemble_logits(models, weights, frames), frames, count)

        spec = tf.TensorSpec([None, *task.input_shape], tf.float32, name="inputs")
        self.serve = tf.function(serve, input_signature=[spec], autograph=False)
        self.member_variables = [variable.value for model in models for variable in model.variables]


def to_tflite(module: EnsembleModule) -> bytes:
    converter = tf.lite.TFLiteConverter.from_concrete_functions([module.serve.get_concrete_function()], module)
    return converter.convert()
