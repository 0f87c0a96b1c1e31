"""The base of the feature layers."""

from typing import Any, ClassVar

import keras
import tensorflow as tf

from slr_tf.landmarks import MODEL_POINTS, Points
from slr_tf.records import Clips


class Preprocessor(keras.layers.Layer):
    """Landmarks to features.

    Call it on one clip [frames, 543 or 115, 3], or on several laid end to end with their `length` [clips]. It returns
    "features" [clips, time, ...], which hold no NaN and are 0 past a clip's end, and their "length" [clips].
    """

    points: ClassVar[Points] = MODEL_POINTS  # or ALL_POINTS
    variable_length: ClassVar[bool] = True  # whether a network must be told where the padding is
    max_input_frames: int | None = None  # set by a layer that cuts clips, so that training cuts before it augments

    def __init__(self, **kwargs: Any) -> None:
        # Coordinates need float32 even when the network trains in half precision.
        super().__init__(**{**kwargs, "dtype": "float32"})

    def extract(self, clips: Clips) -> tuple[tf.Tensor, tf.Tensor]:
        """The features and their length."""
        raise NotImplementedError

    def call(self, frames: tf.Tensor, length: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
        features, length = self.extract(Clips(tf.shape(frames)[:1] if length is None else length, frames))
        return {"features": features, "length": length}
