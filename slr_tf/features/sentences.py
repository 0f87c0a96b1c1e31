"""The features of the default isolated-sign recipe, at a steady rate through a whole sentence."""

import keras
import numpy as np
import tensorflow as tf

from slr_tf.batches import Clips
from slr_tf.features import tracks
from slr_tf.features.preprocessor import Preprocessor
from slr_tf.features.sides import describe_sides, side_grid

# At this rate a sign has about as many moments as `SideFeatures` gives it, so weights carry over from isolated signs.
FRAMES_PER_MOMENT, _MOMENTS_PER_SIGN = 2, 32
# The kernel of `resampling.resample`, cut off where its tails are too thin to bridge a gap.
_REACH = 8
_KERNEL = 1 / (1 + (np.arange(-_REACH, _REACH + 1, dtype=np.float32) / (0.6 * FRAMES_PER_MOMENT)) ** 2) ** 2


@keras.saving.register_keras_serializable("slr_tf")
class SentenceFeatures(Preprocessor):
    """[clips, frames / 2, 2, 245]: the columns of `SideFeatures` at every second frame. One hand leads throughout."""

    def extract(self, clips: Clips) -> tuple[tf.Tensor, tf.Tensor]:
        sampled = _sample(side_grid(clips))
        length = (clips.length + FRAMES_PER_MOMENT - 1) // FRAMES_PER_MOMENT
        if clips.is_single:
            return describe_sides(sampled, _MOMENTS_PER_SIGN), length
        inside = tf.sequence_mask(length, tf.shape(sampled)[1], tf.float32)[..., None, None, None]
        return describe_sides(sampled * inside, _MOMENTS_PER_SIGN, inside=inside), length


def _sample(grid: tf.Tensor) -> tf.Tensor:
    width = grid.shape[2:].num_elements()
    column = tf.pad(tracks.reshaped(grid, [1, width], grid), [[0, 0], [_REACH, _REACH], [0, 0], [0, 0]])
    kernel = np.tile((_KERNEL / _KERNEL.sum())[:, None, None, None], (1, 1, width, 1))
    sampled = tf.nn.depthwise_conv2d(column, kernel, [1, FRAMES_PER_MOMENT, FRAMES_PER_MOMENT, 1], "VALID")
    return tracks.reshaped(sampled, grid.shape[2:].as_list(), sampled)
