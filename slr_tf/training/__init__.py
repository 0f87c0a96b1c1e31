"""From a recipe to a run: the data pipeline, the fit and its callbacks, optimizers, losses and tuning.

Importing this registers everything that `keras.saving.load_model` needs to load a compiled model.
"""

from slr_tf.training.ctc import CtcLoss, PhraseScore
from slr_tf.training.optimizers import Lookahead, Ranger, RectifiedAdam, SharedLossScale
from slr_tf.training.schedules import flat_then_cosine, one_cycle, warmup_then_cosine

__all__ = [
    "CtcLoss",
    "Lookahead",
    "PhraseScore",
    "Ranger",
    "RectifiedAdam",
    "SharedLossScale",
    "flat_then_cosine",
    "one_cycle",
    "warmup_then_cosine",
]
