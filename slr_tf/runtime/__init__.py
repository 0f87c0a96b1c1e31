"""Running exported models, on LiteRT and NumPy alone."""

from slr_tf.runtime.recognizer import Recognizer

__all__ = ["Recognizer"]
