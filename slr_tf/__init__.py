"""Sign language recognition from MediaPipe landmarks, in TensorFlow and Keras.

Names are imported when first used, so that predicting never imports TensorFlow.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from slr_tf.core.errors import InputError as InputError
    from slr_tf.core.landmarks import BONES as BONES
    from slr_tf.datasets.extraction import extract_landmarks as extract_landmarks
    from slr_tf.export import convert as convert
    from slr_tf.readers import read_clips as read_clips
    from slr_tf.readers import read_landmarks as read_landmarks
    from slr_tf.recipes import Recipe as Recipe
    from slr_tf.recipes import get_recipe as get_recipe
    from slr_tf.recipes import register_recipe as register_recipe
    from slr_tf.records import Division as Division
    from slr_tf.records import Records as Records
    from slr_tf.records import write_records as write_records
    from slr_tf.runtime import Recognizer as Recognizer
    from slr_tf.runtime import Stream as Stream
    from slr_tf.training import Run as Run
    from slr_tf.training import load_model as load_model
    from slr_tf.training.trainer import train_run as train_run

_HOMES = {
    "BONES": "core.landmarks",
    "Division": "records",
    "InputError": "core.errors",
    "Recipe": "recipes",
    "Recognizer": "runtime",
    "Records": "records",
    "Run": "training",
    "Stream": "runtime",
    "convert": "export",
    "extract_landmarks": "datasets.extraction",
    "get_recipe": "recipes",
    "load_model": "training",
    "read_clips": "readers",
    "read_landmarks": "readers",
    "register_recipe": "recipes",
    "train_run": "training.trainer",
    "write_records": "records",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'slr_tf' has no attribute {name!r}")
    return getattr(import_module(f"slr_tf.{_HOMES[name]}"), name)
