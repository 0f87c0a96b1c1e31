"""Keras preprocessing layers. Each runs unchanged in tf.data and in the exported graph."""

from slr_tf.features.crafted import CraftedFeatures
from slr_tf.features.hands import HandFeatures
from slr_tf.features.image import ImageFeatures
from slr_tf.features.motion import MotionFeatures
from slr_tf.features.preprocessor import Preprocessor
from slr_tf.features.sentences import SentenceFeatures
from slr_tf.features.sides import SideFeatures

__all__ = [
    "CraftedFeatures",
    "HandFeatures",
    "ImageFeatures",
    "MotionFeatures",
    "Preprocessor",
    "SentenceFeatures",
    "SideFeatures",
]
