"""Sign language recognition from MediaPipe landmarks, in TensorFlow and Keras.

Names are imported when first used, so that predicting never imports TensorFlow.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from slr_tf.core.errors import InputError as InputError
    from slr_tf.core.landmarks import BONES as BONES
    from slr_tf.core.options import DataOptions as DataOptions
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
    from slr_tf.runs.run import Run as Run
    from slr_tf.runs.run import load_model as load_model
    from slr_tf.runtime import Recognizer as Recognizer
    from slr_tf.runtime import Stream as Stream
    from slr_tf.runtime.teaching import teach as teach
    from slr_tf.training.trainer import train_run as train_run

_NAMES_BY_MODULE = {
    "core.errors": ["InputError"],
    "core.landmarks": ["BONES"],
    "core.options": ["DataOptions"],
    "datasets.extraction": ["extract_landmarks"],
    "export": ["convert"],
    "readers": ["read_clips", "read_landmarks"],
    "recipes": ["Recipe", "get_recipe", "register_recipe"],
    "records": ["Division", "Records", "write_records"],
    "runs.run": ["Run", "load_model"],
    "runtime": ["Recognizer", "Stream"],
    "runtime.teaching": ["teach"],
    "training.trainer": ["train_run"],
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'slr_tf' has no attribute {name!r}")
    return getattr(import_module(f"slr_tf.{_HOMES[name]}"), name)
