"""The networks, one per file, and `LandmarkModel`, which joins one to its features and labels."""

from slr_tf.layers.depthwise import ManualDepthwiseConv2D, TimeConv
from slr_tf.models.bert import Bert
from slr_tf.models.conformer import Conformer
from slr_tf.models.deberta import Deberta
from slr_tf.models.efficientnet import EfficientNet
from slr_tf.models.glosser import Glosser
from slr_tf.models.landmark_model import LandmarkModel
from slr_tf.models.network import Network
from slr_tf.models.sentencer import Sentencer
from slr_tf.models.speller import Speller

__all__ = [
    "Bert",
    "Conformer",
    "Deberta",
    "EfficientNet",
    "Glosser",
    "LandmarkModel",
    "ManualDepthwiseConv2D",
    "Network",
    "Sentencer",
    "Speller",
    "TimeConv",
]
