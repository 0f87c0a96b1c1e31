"""How much each member of an ensemble counts and how sure their sum is, fitted on clips that none of them has seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from slr_tf.runs.data_summary import DataSummary
from slr_tf.tasks.task import Calibration, Logits

MIN_CLIPS = 10
_RIGHT_ANSWERS_DOUBTED = 0.05
# A model that is nearly always right would otherwise doubt answers that it is 98% sure of.
_HIGHEST_THRESHOLD = 0.9


@dataclass(frozen=True)
class HeldOut:
    """Validation clips that all members share and none trained on: `logits[member][clip]`, and their `truths`."""

    logits: list[list[Logits]]
    truths: list[str]

    @classmethod
    def shared_by(cls, members: Sequence[DataSummary]) -> "HeldOut":
        shared = set.intersection(*(set(each.logits) - each.seen for each in members))
        examples = [[each.logits[key] for key in sorted(shared)] for each in members]
        return cls([[each.values for each in row] for row in examples], [each.truth for each in examples[0]])


def fit_weights(logits: NDArray[np.floating], classes: Sequence[int]) -> tuple[list[float], float]:
    """For logits [members, clips, classes]: weights that sum to 1, and the temperature that calibrates their sum.

    They minimise cross-entropy, which unlike accuracy is convex and tells weights apart on a few dozen clips.
    """
    members, clips, width = logits.shape
    # Platt's correction: a set with no errors must not ask for infinite confidence.
    doubt = 1 / (clips + 2)
    targets = np.full((clips, width), doubt / width)
    targets[np.arange(clips), classes] += 1 - doubt

    def loss_and_gradient(scales: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        log_probabilities = log_softmax(np.tensordot(scales, logits, 1), -1)
        gradient = np.tensordot(logits, np.exp(log_probabilities) - targets, 2)
        return -np.sum(targets * log_probabilities) / clips, gradient / clips

    scales = minimize(loss_and_gradient, np.full(members, 1 / members), jac=True, bounds=[(1e-3, None)] * members).x
    return (scales / scales.sum()).tolist(), float(1 / scales.sum())


def calibrate(logits: NDArray[np.floating], classes: Sequence[int]) -> Calibration:
    """For logits [clips, classes]: their temperature, and the highest threshold that nearly all right answers pass."""
    temperature = fit_weights(logits[None], classes)[1]
    right = softmax(logits / temperature, -1).max(-1)[logits.argmax(-1) == classes]
    threshold = np.quantile(right, _RIGHT_ANSWERS_DOUBTED, method="lower") if right.size else 1.0
    return Calibration(temperature, min(float(threshold), _HIGHEST_THRESHOLD))
