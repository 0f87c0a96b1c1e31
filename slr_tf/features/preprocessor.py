"""The base of the feature layers."""

from typing import Any, ClassVar, Self

import keras
import tensorflow as tf

from slr_tf.batches import Clips
from slr_tf.core.landmarks import MODEL_POINTS, Points


class Preprocessor(keras.layers.Layer):
    """Landmarks to features.

    Call it on one clip [frames, 543 or 115, 3], or on several laid end to end with their `length` [clips]. It returns
    "features" [clips, time, ...], which hold no NaN and are 0 past a clip's end, and their "length" [clips].
    """

    points: ClassVar[Points] = MODEL_POINTS  # or ALL_POINTS
    variable_length: ClassVar[bool] = True  # whether a network must be told where the padding is
    max_input_frames: int | None = None  # set by a layer that cuts clips, so that training cuts before it augments

    # Options that were added after a release, with the values that models saved by that release need.
    unsaved_options: ClassVar[dict[str, Any]] = {}

    def __init__(self, **kwargs: Any) -> None:
        # Coordinates need float32 even when the network trains in half precision.
        super().__init__(**{**kwargs, "dtype": "float32"})

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**cls.unsaved_options | config)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {name: getattr(self, name) for name in self.unsaved_options}

    def extract(self, clips: Clips) -> tuple[tf.Tensor, tf.Tensor]:
        """The features [clips, time, ...] and their length [clips]. A subclass defines this.

        Args:
            clips: The landmarks.
        """
        raise NotImplementedError

    def call(self, frames: tf.Tensor, length: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
        features, length = self.extract(Clips(tf.shape(frames)[:1] if length is None else length, frames))
        return {"features": features, "length": length}
