"""People who perform made-up signs and letters in front of an imperfect tracker."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from slr_tf.core.landmarks import LEFT_HAND, MIRROR, MODEL_POINTS, RIGHT_HAND, Clip
from slr_tf.datasets.synthetic.body import Array, body, hand

# A posture is a row: five curls, spread, roll, yaw, the wrist's x, y and z, and the mouth's opening.
_LOW = np.array([0, 0, 0, 0, 0, 0, -0.9, -0.9, -0.8, 0.1, -0.5, 0])
_HIGH = np.array([1, 1, 1, 1, 1, 1, 0.9, 0.9, 0.0, 1.1, -0.1, 1])
_WRIST = slice(8, 11)
_RESTING_WRIST = (0.55, 1.9, 0.0)
_MIRRORED = (-1, 1, 1)


def _postures(name: str, count: int) -> Array:
    """The same for everyone who signs `name`."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    postures = rng.uniform(_LOW, _HIGH, (count, len(_LOW)))
    postures[:, :5] = rng.choice([0.0, 0.45, 1.0], (count, 5))
    return postures


@dataclass(frozen=True)
class Signer:
    """Each has a place in the picture, a build, a pace, an accent, a leading hand and a tracker that loses it."""

    centre: Array
    size: float
    hand_size: float
    pace: float
    accent: Array
    left_handed: bool
    gap_rate: float

    @classmethod
    def number(cls, number: int) -> "Signer":
        rng = np.random.default_rng(number)
        centre = np.array([rng.uniform(0.42, 0.58), rng.uniform(0.25, 0.4), 0])
        accent = rng.normal(0, 0.04, len(_LOW)) * (_HIGH - _LOW)
        size, hand_size, pace, gap_rate = rng.uniform([0.28, 0.9, 0.75, 0.01], [0.42, 1.1, 1.3, 0.06])
        return cls(centre, size, hand_size, pace, accent, number % 5 == 2, gap_rate)

    def sign(self, name: str, rng: np.random.Generator) -> Clip:
        """A movement through three postures, with both hands for some signs."""
        return self.sentence([name], rng)

    def sentence(self, names: Sequence[str], rng: np.random.Generator) -> Clip:
        """Signs with no rest between them: the hands flow from one's last posture into the next one's first."""
        times = np.cumsum(rng.uniform(8, 14, 3 * len(names)))
        both_hands = np.repeat([zlib.crc32(name.encode()) % 3 == 0 for name in names], 3)
        return self._perform(np.concatenate([_postures(name, 3) for name in names]), times, both_hands, rng)

    def spell(self, phrase: Sequence[str], rng: np.random.Generator) -> Clip:
        """A held posture for each character. A double letter slides outward."""
        postures = np.concatenate([_postures(character, 1) for character in phrase])
        postures[:, _WRIST] = (-0.6, 0.7, -0.3)
        postures[1:, _WRIST.start] -= 0.15 * np.array([first == second for first, second in pairwise(phrase)])
        times = np.cumsum(rng.uniform(2.5, 4.5, 2 * len(phrase)))
        return self._perform(np.repeat(postures, 2, 0), times, np.zeros(len(times)), rng)

    def _perform(self, postures: Array, times: Array, both_hands: ArrayLike, rng: np.random.Generator) -> Clip:
        """`both_hands` says for each posture whether the other hand mirrors it."""
        postures = postures + self.accent + rng.normal(0, 0.03, postures.shape) * (_HIGH - _LOW)
        moments = np.clip(np.arange(times[0] - 2, times[-1] + 2, self.pace), times[0], times[-1])
        path = PchipInterpolator(times, postures)(moments)
        wrist = path[:, _WRIST]
        raised = PchipInterpolator(times, np.array(both_hands, float))(moments)[:, None]
        other_wrist = wrist * _MIRRORED * raised + (1 - raised) * _RESTING_WRIST
        clip = body((other_wrist, wrist), np.clip(path[:, -1], 0, 1))
        clip[:, RIGHT_HAND] = hand(path[:, :5], *path[:, 5:8].T) * self.hand_size + wrist[:, None]
        other_hand = clip[:, RIGHT_HAND] * _MIRRORED + (other_wrist - wrist * _MIRRORED)[:, None]
        clip[:, LEFT_HAND] = np.where(raised[:, None] > 0.5, other_hand, np.nan)
        if self.left_handed:
            clip[:, MODEL_POINTS] = clip[:, [MIRROR[point] for point in MODEL_POINTS]] * _MIRRORED

        clip[:, MODEL_POINTS] += rng.normal(0, 0.004, (len(clip), len(MODEL_POINTS), 3))
        for points in (LEFT_HAND, RIGHT_HAND):
            for start in np.flatnonzero(rng.random(len(clip)) < self.gap_rate):
                clip[start : start + rng.integers(1, 4), points] = np.nan
        return (clip * self.size + self.centre + rng.normal(0, 0.01, 3)).astype(np.float32)
