"""Raw coordinates and their change, for the published Conformer."""

from typing import Any

import keras
import tensorflow as tf

from slr_tf.batches import Clips
from slr_tf.core.landmarks import HANDS, LIPS, POSE
from slr_tf.features.geometry import flatten, mask_missing
from slr_tf.features.preprocessor import Preprocessor


@keras.saving.register_keras_serializable("slr_tf")
class MotionFeatures(Preprocessor):
    """[clips, num_frames, 460]: x and y of the hands, pose and lips, then their change to the next frame.

    A missing point counts as 0 in both.

    Args:
        num_frames: Longer clips are cut to this, and shorter ones padded with zeros.
    """

    variable_length = False

    def __init__(self, num_frames: int = 384, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_frames = self.max_input_frames = num_frames

    def extract(self, clips: Clips) -> tuple[tf.Tensor, tf.Tensor]:
        clips = clips.truncated(self.num_frames)
        position = flatten(mask_missing(clips.select_placed(HANDS + POSE + LIPS)).values[..., :2])
        has_next = clips.shift(tf.ones_like(position[:, :1]), -1)
        features = clips.pad(tf.concat([position, (clips.shift(position, -1) - position) * has_next], -1))
        padded = tf.pad(features, [[0, 0], [0, self.num_frames - tf.shape(features)[1]], [0, 0]])
        return tf.reshape(padded, [1 if clips.is_single else -1, self.num_frames, features.shape[-1]]), clips.length
