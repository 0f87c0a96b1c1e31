"""Telling signing from rest, one frame at a time."""

import math

import numpy as np

from slr_tf.core.landmarks import LEFT_HAND, RIGHT_HAND, Clip
from slr_tf.readers.body import Body, is_on_arm

_HANDS = np.array([LEFT_HAND, RIGHT_HAND])
# A hand has moved once its points are this far from where they last rested, as a share of their spread.
_MOVED = 0.1
# A hand is lowered when it is this far below the shoulders, in heights of the nose above them.
_LOWERED = 1.6


class Activity:
    """`feed` says whether a hand of the signer's is raised, and whether a raised one has moved.

    With no pose, any hand is the signer's, and raised.
    """

    def __init__(self) -> None:
        self._postures = np.full((*_HANDS.shape, 2), np.nan, np.float32)

    def feed(self, frame: Clip) -> tuple[bool, bool]:
        """For a frame [543, 3]."""
        hands, body = frame[_HANDS, :2], Body.of(frame)
        for side, wrist in enumerate(hands[:, 0].tolist()):
            if not any(wrist):  # a wrist-relative hand is where its arm is
                hands[side] += np.nan_to_num(body.wrists[side])
            elif not any(map(is_on_arm, body.distances(wrist))):
                hands[side] = np.nan
        line = body.shoulders_y + _LOWERED * body.neck
        # The tracker loses a fast hand, but not its arm.
        arm_is_raised = any(y < (body.shoulders_y + line) / 2 for _, y in body.wrists)
        if math.isnan(line):
            line = body.elbows_y
        # Comparisons with NaN are false, and `fmin` skips it.
        tops = np.fmin.reduce(hands[..., 1], 1)
        raised = ~np.isnan(tops) & ~(tops > line)
        spread = np.nansum(np.abs(hands - hands[:, :1]), (1, 2))
        shift = np.abs(hands - self._postures)
        moved = raised & (np.isnan(shift[:, 0, 0]) | (np.nansum(shift, (1, 2)) > _MOVED * spread))
        self._postures[moved] = hands[moved]
        return bool(raised.any()) or arm_is_raised, bool(moved.any())
