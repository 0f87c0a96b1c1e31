"""Ways in which people spell, added to tidy phrases. Raising, lowering and resting are cut from real clips of signs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.untidy import FPS, SLOTS, frames_with, random_for, replaced
from slr_tf.core.landmarks import LEFT_HAND, RIGHT_HAND, Clip

# A rise spans at least so many hand sizes, and ends at this share of its height.
_LEAST_RISE, _ARRIVED = 3.0, 0.9
_MIRRORED = np.array([-1, 1, 1], np.float32)


def _size(hand: Clip) -> float:
    return float(np.nanmean(np.sqrt(hand[..., :2].var(1).sum(-1))))


def _rise(clip: Clip) -> Clip | None:
    """The right hand from when it is first seen until it has come up, about its last wrist, in hand sizes."""
    if not len(seen := frames_with(clip, RIGHT_HAND)):
        return None
    hand = clip[seen[0] :, RIGHT_HAND]
    height = (hand[0, 0, 1] - hand[:, 0, 1]) / _size(hand)
    if np.nanmax(height) < _LEAST_RISE:
        return None
    last = np.argmax(height >= _ARRIVED * np.nanmax(height))
    return (hand[: last + 1] - hand[last, 0]) / _size(hand)


@dataclass(frozen=True)
class Habits:
    """Right hands [frames, 21, 3] that rise from rest. `falls` are those that fall, played backwards."""

    rises: Sequence[Clip]
    falls: Sequence[Clip]

    @classmethod
    def of(cls, signs: Sequence[Clip]) -> "Habits":
        rises, falls = ([rise for clip in signs if (rise := _rise(clip[::way])) is not None] for way in (1, -1))
        return cls(rises, falls)

    def changes(self) -> dict[str, Callable[[Clip], Clip]]:
        return {
            "tidy": lambda clip: clip,
            "raised and lowered": self._raised_and_lowered,
            "a resting second hand": self._with_resting_hand,
            "a third of the pace": _slowed,
            "all three": lambda clip: self._with_resting_hand(self._raised_and_lowered(_slowed(clip))),
            "raised and lowered, after 5 s of rest": lambda clip: self._raised_and_lowered(clip, 5 * FPS),
            "a picture twice as wide": lambda clip: clip * np.array([0.5, 1, 0.5], np.float32),
        }

    def _raised_and_lowered(self, clip: Clip, rest: int = 0) -> Clip:
        return _after_rise(_after_rise(clip, self.rises, rest)[::-1], self.falls, 0)[::-1]

    def _with_resting_hand(self, clip: Clip) -> Clip:
        lead, rng = _lead(clip), random_for(clip)
        other, hand = SLOTS[lead == LEFT_HAND], clip[:, lead]
        # The first frame of a rise, swaying on the other side of the body.
        resting = self.rises[int(rng.integers(len(self.rises)))][0] * _MIRRORED + np.array([5, 0, 0])
        resting = resting + rng.normal(0, 0.02, hand.shape) + 0.1 * np.sin(np.arange(len(clip)) / 8)[:, None, None]
        resting *= _MIRRORED if lead == LEFT_HAND else 1
        return replaced(clip, other, resting * _size(hand) + np.nanmedian(hand[:, 0], 0))


def _lead(clip: Clip) -> tuple[int, ...]:
    return max(SLOTS, key=lambda hand: len(frames_with(clip, hand)))


def _without_gaps(hand: Clip) -> Clip:
    return hand[~np.isnan(hand[:, 0, 0])]


def _after_rise(clip: Clip, rises: Sequence[Clip], rest: int) -> Clip:
    lead, rng = _lead(clip), random_for(clip)
    hand, rise = _without_gaps(clip[:, lead]), rises[int(rng.integers(len(rises)))]
    rise = np.concatenate([rise[:1] + rng.normal(0, 0.02, (rest, *rise.shape[1:])), rise])
    placed = rise * (_MIRRORED if lead == LEFT_HAND else 1) * _size(hand) + hand[0, 0]
    return np.concatenate([replaced(np.repeat(clip[:1], len(rise), 0), lead, placed), clip])


def _slowed(clip: Clip) -> Clip:
    time = np.arange(3 * len(clip) - 2) / 3
    before, after = clip[np.floor(time).astype(int)], clip[np.ceil(time).astype(int)]
    between = before + (after - before) * (time % 1)[:, None, None]
    return np.where(np.isnan(between), clip[time.round().astype(int)], between).astype(np.float32)
