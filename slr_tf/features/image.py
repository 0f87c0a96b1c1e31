"""A clip as a picture, for a CNN."""

from typing import Any

import keras
import tensorflow as tf

from slr_tf.batches import Clips
from slr_tf.core.landmarks import IMAGE_POINTS
from slr_tf.features.geometry import mask_missing, standardise
from slr_tf.features.preprocessor import Preprocessor


@keras.saving.register_keras_serializable("slr_tf")
class ImageFeatures(Preprocessor):
    """[clips, num_frames, 80, 3]: time down, points across, and standardised x, y and z as channels. Missing is 0.

    Args:
        num_frames: The height that every clip is stretched or squeezed to.
    """

    variable_length = False

    def __init__(self, num_frames: int = 160, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_frames = num_frames

    def extract(self, clips: Clips) -> tuple[tf.Tensor, tf.Tensor]:
        points = standardise(mask_missing(clips.select_placed(IMAGE_POINTS)), clips)
        rows = clips.with_frames(points.values).resized(self.num_frames)
        shape = [1 if clips.is_single else -1, self.num_frames, len(IMAGE_POINTS), 3]
        return tf.reshape(rows.frames, shape), rows.length
