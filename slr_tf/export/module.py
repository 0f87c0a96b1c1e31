"""An ensemble with its preprocessing as one tf.Module, and that as a float32 TFLite model."""

import math
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from slr_tf.batches import Clips
from slr_tf.core.landmarks import MODEL_POINTS
from slr_tf.models import LandmarkModel
from slr_tf.runs.ensemble import ensemble_outputs
from slr_tf.runtime.graph import Graph
from slr_tf.training.objectives import objective_for


class EnsembleModule(tf.Module):
    """Models and their preprocessing as one module. `serve` takes a clip in the competition's form, as `inputs`.

    Args:
        models: The members, all with the same task.
        weights: The weight of each member's logits.
        frames: A fixed length for the input and the outputs. Frames of NaN or 0 at the end are then padding.
        embedder: The number of the member whose embedding is an output too, as a unit vector.
    """

    def __init__(
        self,
        models: Sequence[LandmarkModel],
        weights: Sequence[float],
        frames: int | None = None,
        embedder: int | None = None,
    ) -> None:
        super().__init__()
        task = models[0].task
        objective = objective_for(task)

        def serve(inputs: tf.Tensor) -> dict[str, tf.Tensor]:
            clip = tf.reshape(inputs, [-1, math.prod(task.input_shape) // 3, 3])
            if frames:
                clip = clip[: _unpadded_length(clip)]
            count = tf.shape(clip)[0]
            # An empty clip gets one frame, in which every point is missing.
            clip = tf.concat([clip, tf.zeros([tf.maximum(1 - count, 0), *clip.shape[1:]])], 0)
            logits, embeddings = ensemble_outputs(models, weights, clip)
            outputs = objective.outputs(logits, clip, count)
            if embedder is not None:
                # Not `l2_normalize`, which becomes an operator that XNNPACK lacks.
                vector = tf.reshape(embeddings[embedder], [-1])
                outputs["embedding"] = vector * tf.math.rsqrt(tf.reduce_sum(vector * vector, keepdims=True) + 1e-12)
            return objective.padded(outputs, int(models[0].logit_frames(np.array(frames)))) if frames else outputs

        spec = tf.TensorSpec([frames, *task.input_shape], tf.float32, name="inputs")
        self.serve = tf.function(serve, input_signature=[spec], autograph=False)
        self.member_variables = [variable.value for model in models for variable in model.variables]


def _unpadded_length(clip: tf.Tensor) -> tf.Tensor:
    """The frames up to the last one that holds a point, or that is all -0.0, which marks an empty last frame."""
    values = tf.reshape(Clips(tf.shape(clip)[:1], clip).select(MODEL_POINTS), [clip.shape[0], -1])
    has_point = tf.reduce_max(tf.cast(tf.abs(values) > 0, tf.float32), 1)
    is_end_mark = tf.reduce_min(tf.cast(1 / values < 0, tf.float32), 1)
    is_filled = tf.maximum(has_point, is_end_mark)
    return tf.cast(tf.reduce_max(is_filled * np.arange(1, clip.shape[0] + 1, dtype=np.float32)), tf.int32)


def to_tflite(module: EnsembleModule) -> bytes:
    # The converter would write the signature itself if given the module, but takes four times as long that way.
    serve = module.serve.get_concrete_function()
    graph = Graph(tf.lite.TFLiteConverter.from_concrete_functions([serve]).convert())
    graph.set_signature("inputs", sorted(serve.structured_outputs))
    graph.mark()
    return graph.to_bytes()
