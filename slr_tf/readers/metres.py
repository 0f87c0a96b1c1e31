"""Telling MediaPipe's world landmarks, which are metres, from fractions of the image."""

import numpy as np
from numpy.typing import NDArray

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import LEFT_HAND, NUM_POINTS, RIGHT_HAND, SHOULDERS, Clip, Points, expand

ADVICE = "use MediaPipe's landmarks that are fractions of the image, not its world landmarks"
# In metres about the hips, the shoulders are at a y of about -0.45. The tracker follows nothing so far off the picture.
_OFF_THE_PICTURE = -0.15
# A world hand has its origin in the palm, within this of the mean of its points.
_CENTRED = 0.045


def check_not_metres(clip: Clip, points: Points) -> None:
    """Refuse a clip [frames, points, 3] whose shoulders or hands mostly lie where only world landmarks do."""
    # Both kinds of world landmarks have points above their origin, and few other clips do.
    without_face = clip[:, LEFT_HAND[0] :] if len(points) == NUM_POINTS else clip
    if not np.fmin.reduce(without_face[..., 1], axis=None) < 0:
        return
    clip = expand(clip, points)
    levels = clip[:, SHOULDERS, 1]
    levels = levels[np.abs(levels) > 0]
    if _mostly(levels < _OFF_THE_PICTURE):
        raise InputError(f"its shoulders lie above the picture, like metres about the hips; {ADVICE}")

    hands = clip[:, [LEFT_HAND, RIGHT_HAND], :2]
    is_seen = np.isfinite(hands).all((2, 3)) & hands.any((2, 3))
    is_wrist_relative = np.any(is_seen & ~hands[:, :, 0].any(-1), 1, keepdims=True)
    hands = hands[is_seen & ~is_wrist_relative]
    centres = hands.mean(1)
    if _mostly(((np.abs(centres) < _CENTRED) & (hands.min(1) < 0)).all(1)):
        raise InputError(f"its hands are centred on 0, like metres about the palm; {ADVICE}")
    is_outside = centres.min(1) < _OFF_THE_PICTURE
    # Beside shoulders that are in the picture, one stray hand proves nothing.
    if (len(clip) > 1 and len(hands) and is_outside.all()) if len(levels) else _mostly(is_outside):
        raise InputError(f"its hands lie outside the picture, like metres about the hips; {ADVICE}")


def _mostly(flags: NDArray[np.bool_]) -> bool:
    return bool(2 * flags.sum() > flags.size)
