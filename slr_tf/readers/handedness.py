"""Which of two hands is the left, where no body tells."""

import numpy as np
from numpy.typing import NDArray

from slr_tf.readers.geometry import HANDS

_WRIST, _INDEX_KNUCKLE, _LITTLE_KNUCKLE, _TIPS = 0, 5, 17, [4, 8, 12, 16, 20]
# A hand's shape misleads in about one clip of 30, and hands may be crossed for most of a sign.
_FEWEST_SIGHTINGS, _SHARE_OF_ONE_CLIP, _SHARE_OF_MANY_CLIPS = 3, 0.9, 0.6


def order_of_two_hands(hands: NDArray, are_many_clips: bool = False) -> tuple[str, ...]:
    """For [frames, 2, 21, axes]: the left hand comes first, unless shapes and places agree that the right does."""
    with np.errstate(all="ignore"):  # what is infinite is refused later
        hands = np.nan_to_num(hands.astype(np.float64))
        # The signer's right hand is on the picture's left.
        wrists = hands[:, :, _WRIST, 0]
        places = np.sign(np.diff(wrists[wrists.all(1)])).ravel()
        shapes = np.sign(_curl(hands) * [1, -1]).ravel() if hands.shape[-1] == 3 else np.zeros(0)
    shares = [
        np.mean(votes[votes != 0] > 0) for votes in (places, shapes) if np.count_nonzero(votes) >= _FEWEST_SIGHTINGS
    ]
    if are_many_clips:
        is_swapped = min(shares, default=0) > _SHARE_OF_MANY_CLIPS
    else:
        is_swapped = (
            np.count_nonzero(places) >= _FEWEST_SIGHTINGS and shares[0] > _SHARE_OF_ONE_CLIP and min(shares) > 0.5
        )
    return HANDS[::-1] if is_swapped else HANDS


def _curl(hands: NDArray) -> NDArray:
    """Above 0 for a right hand: the fingers bend to the side of the palm, which a mirror turns over."""
    joints = hands - hands[..., [_WRIST], :]
    normal = np.cross(joints[..., _INDEX_KNUCKLE, :], joints[..., _LITTLE_KNUCKLE, :])
    return (normal * joints[..., _TIPS, :].mean(-2)).sum(-1)
