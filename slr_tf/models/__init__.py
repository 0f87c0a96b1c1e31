"""One file per architecture, and the layers that they share. Importing this lets Keras load saved models."""

from slr_tf.models.bert import Bert
from slr_tf.models.conformer import Conformer
from slr_tf.models.deberta import Deberta
from slr_tf.models.depthwise import ManualDepthwiseConv2D, TimeConv
from slr_tf.models.efficientnet import EfficientNet
from slr_tf.models.landmark_model import LandmarkModel, load_model
from slr_tf.models.speller import Speller

__all__ = [
    "Bert",
    "Conformer",
    "Deberta",
    "EfficientNet",
    "LandmarkModel",
    "ManualDepthwiseConv2D",
    "Speller",
    "TimeConv",
    "load_model",
]
