"""The signer's size and wrists in one frame, from whatever part of the pose was tracked."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from slr_tf.core.landmarks import POSE, POSE_NAMES, Clip

Point = Sequence[float]


def _pair(joint: str) -> slice:
    left = POSE_NAMES.index(f"LEFT_{joint}")
    return slice(left, left + 2)


# Within the pose. Each pair is the left point and then the right.
EARS, SHOULDERS, ELBOWS, WRISTS, HIPS = map(_pair, ("EAR", "SHOULDER", "ELBOW", "WRIST", "HIP"))
HEAD, _EYES, _MOUTH = slice(SHOULDERS.start), slice(1, EARS.start), slice(EARS.stop, SHOULDERS.start)

# Typical of real signers. The neck here is the height of the nose above the shoulders.
_NECK_PER_TORSO, _NECK_PER_EYES_TO_MOUTH, _NECK_PER_WIDTH, _WIDTH_PER_EARS = 0.4, 2.7, 0.7, 2.5
# Over 99.8% of tracked hands start within this many shoulder widths of one of the pose's wrists.
_REACH = 0.75
_USUAL_WIDTH = 0.35  # of the image


class Body(NamedTuple):
    """In fractions of the image, and NaN where the pose cannot tell."""

    shoulders_y: float
    neck: float
    elbows_y: float
    wrists: Sequence[Point]
    reach: float  # a hand that is further than this from a wrist is not on that arm

    @classmethod
    def of(cls, frame: Clip) -> "Body":
        """For a frame [543, 3] that is NaN where a point is missing."""
        pose = frame[POSE[0] : POSE[HIPS.stop], :2].tolist()
        head, shoulders = _first_known(pose[0][1], _height(pose[HEAD])), _height(pose[SHOULDERS])
        width = _first_known(math.dist(*pose[SHOULDERS]), _WIDTH_PER_EARS * math.dist(*pose[EARS]))
        if math.isnan(neck := shoulders - head):
            neck = _first_known(
                _NECK_PER_TORSO * (_height(pose[HIPS]) - shoulders),
                _NECK_PER_EYES_TO_MOUTH * (_height(pose[_MOUTH]) - _height(pose[_EYES])),
                _NECK_PER_WIDTH * width,
            )
        # The shoulders of someone who turns aside look narrow, and the neck keeps its length.
        size = _first_known(neck if neck > width else width, neck / _NECK_PER_WIDTH, _USUAL_WIDTH)
        return cls(_first_known(shoulders, head + neck), neck, _height(pose[ELBOWS]), pose[WRISTS], _REACH * size)

    def distances(self, wrist: Point) -> list[float]:
        """From a hand's wrist to the pose's left and right, in reaches.

        It is 1, just within reach, where it is unknown: to a wrist that is not tracked, or from a wrist-relative hand.
        """
        reach = self.reach if self.reach and any(wrist) else math.nan
        return [_first_known(math.dist(wrist, own) / reach, 1) for own in self.wrists]


def is_on_arm(distance: float) -> bool:
    """For one of `Body.distances`. A hand that is on neither arm is a bystander's."""
    return distance <= 1


def _height(points: Sequence[Point]) -> float:
    known = [y for _, y in points if not math.isnan(y)]
    return sum(known) / len(known) if known else math.nan


def _first_known(*values: float) -> float:
    for value in values:
        if not math.isnan(value):
            return value
    return math.nan
