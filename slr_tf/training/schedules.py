"""Learning rates over the steps of a run."""

from dataclasses import asdict, dataclass
from typing import Any

import keras
import tensorflow as tf
from keras.optimizers.schedules import CosineDecay, LearningRateSchedule

LearningRate = float | LearningRateSchedule


def one_cycle(peak: float, steps: int) -> CosineDecay:
    """From a 25th of the peak up to it over 10% of the steps, then a cosine to 0."""
    return _ramp_then_cosine(peak / 25, peak, steps, 0.1)


def warmup_then_cosine(peak: float, steps: int) -> CosineDecay:
    """From 0 up to the peak over 10% of the steps, then a cosine to 0."""
    return _ramp_then_cosine(0.0, peak, steps, 0.1)


def flat_then_cosine(peak: float, steps: int) -> CosineDecay:
    """At the peak for 60% of the steps, then a cosine to 0."""
    return _ramp_then_cosine(peak, peak, steps, 0.6)


def _ramp_then_cosine(first: float, peak: float, steps: int, share: float) -> CosineDecay:
    ramp = int(steps * share)
    return CosineDecay(first, max(steps - ramp, 1), warmup_target=peak, warmup_steps=ramp)


SCHEDULES = {schedule.__name__: schedule for schedule in (one_cycle, warmup_then_cosine, flat_then_cosine)}


@keras.saving.register_keras_serializable("slr_tf")
@dataclass
class LinearWarmupAndDecay(LearningRateSchedule):
    """The schedule built into TensorFlow Addons' RectifiedAdam."""

    peak: float
    total_steps: int
    warmup_proportion: float
    final: float

    def __call__(self, step: tf.Tensor) -> tf.Tensor:
        count = tf.cast(step, tf.float32) + 1
        warmup = self.total_steps * self.warmup_proportion
        decayed = tf.minimum((count - warmup) / max(self.total_steps - warmup, 1), 1)
        return tf.where(count <= warmup, self.peak * count / warmup, self.peak + (self.final - self.peak) * decayed)

    def get_config(self) -> dict[str, Any]:
        return asdict(self)
