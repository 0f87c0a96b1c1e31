"""Running exported models, on LiteRT and NumPy alone."""

from slr_tf.runtime.recognizer import Recognizer
from slr_tf.runtime.stream import Stream
from slr_tf.runtime.utterance import Utterance

__all__ = ["Recognizer", "Stream", "Utterance"]
