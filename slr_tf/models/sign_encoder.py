"""The sign encoder that ships in the package: features to an embedding in which like signs lie close together."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np
import tensorflow as tf

from slr_tf.core.encoder_files import ENCODER_WEIGHTS
from slr_tf.layers.basic import Block, Dense
from slr_tf.models.network import path_in
from slr_tf.models.tower import Tower

logger = logging.getLogger(__name__)

# The number of blocks, the two widths, the attention heads and the kernel size.
TOWER_SIZES = (4, 128, 256, 4, 7)
POSTURE_WIDTH = 128
# Of one moment of `SideFeatures`.
FEATURE_SHAPE = (2, 245)


class SignEncoder(Block):
    """Two unit vectors side by side: a tower's, and a linear map of the mean features in the middle of the sign.

    The tower has learned mostly from made-up signs. The linear map knows less, and so carries over better to real ones.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.tower = Tower(0, *TOWER_SIZES, dropout=0.0, head_dropout=0.0, cosine_scale=0.0, name="tower")
        self.posture = Dense(POSTURE_WIDTH, name="posture")

    def call(self, features: tf.Tensor) -> tf.Tensor:
        parts = self.tower(features, training=False), self.posture(mean_posture(features))
        return tf.concat([each * tf.math.rsqrt(2 * tf.reduce_sum(each * each, -1, True) + 1e-6) for each in parts], -1)


def mean_posture(features: tf.Tensor) -> tf.Tensor:
    """[clips, 2 * width]. The first and last moments count least, because the hands are then rising and falling."""
    _, moments, sides, width = features.shape
    weights = np.sin(np.pi * np.linspace(0, 1, moments) ** 0.85)[:, None, None] ** 2
    # Before any reshape: tflite-runtime 2.14 multiplies a reshaped tensor in place, and so spoils the towers' features.
    weighted = features * tf.constant(weights / weights.sum(), features.dtype)
    return tf.reshape(tf.reduce_sum(weighted, 1), [-1, sides * width])


def start_from_encoder(towers: Iterable[Tower]) -> None:
    """Give built towers the shipped tower's weights, if they fit."""
    if not all(load_shipped(tower, "tower/") for tower in towers):
        logger.info("The shipped encoder has other sizes than this network, so training starts from scratch.")


def load_shipped(layer: Block, prefix: str = "") -> bool:
    """Copy the shipped weights into a built encoder, or with the prefix "tower/" into a tower.

    A deeper tower gets its first blocks. One of another width gets nothing, and the result is then False.
    """
    with np.load(ENCODER_WEIGHTS) as stored:
        paths = [(weight, prefix + path_in(layer, weight)) for weight in layer.weights]
        pairs = [(weight, stored[path]) for weight, path in paths if path in stored]
    if fits := all(weight.shape == values.shape for weight, values in pairs):
        for weight, values in pairs:
            weight.assign(values.astype(np.float32))
    return fits
