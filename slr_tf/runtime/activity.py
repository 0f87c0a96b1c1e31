"""Telling signing from rest, one frame at a time."""

import numpy as np

from slr_tf.landmarks import LEFT_HAND, NOSE, RIGHT_HAND, SHOULDERS, WRISTS, Clip

_HANDS = np.array([LEFT_HAND, RIGHT_HAND])
# A hand has moved once its points are this far from where they last rested, as a share of their spread.
_MOVED = 0.2
# A hand is lowered when it is this far below the shoulders, in heights of the nose above them.
_LOWERED = 1.6


class Activity:
    """`feed` says whether a hand is raised, and whether a raised one has moved. With no pose, any hand is raised."""

    def __init__(self) -> None:
        self._postures = np.full((*_HANDS.shape, 2), np.nan, np.float32)

    def feed(self, frame: Clip) -> tuple[bool, bool]:
        """For a frame [543, 3]."""
        hands = frame[_HANDS, :2]
        nose, left, right, *wrists = frame[[NOSE, *SHOULDERS, *WRISTS], 1].tolist()
        shoulders = (left + right) / 2
        line = shoulders + _LOWERED * (shoulders - nose)
        # Comparisons with NaN are false, and `fmin` skips it.
        tops = np.fmin.reduce(hands[..., 1], 1)
        raised = (tops == tops) & ~(tops > line)
        spread = np.nansum(np.abs(hands - hands[:, :1]), (1, 2))
        shift = np.abs(hands - self._postures)
        moved = raised & (np.isnan(shift[:, 0, 0]) | (np.nansum(shift, (1, 2)) > _MOVED * spread))
        self._postures[moved] = hands[moved]
        # The tracker loses a fast hand, but not its arm.
        return bool(raised.any()) or any(wrist < (shoulders + line) / 2 for wrist in wrists), bool(moved.any())
