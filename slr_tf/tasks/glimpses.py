"""How far to trust an answer from a hand that was seen for only a moment.

That depends on the signs: one frame shows a held shape whole, and a moving sign hardly at all. So it is measured.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from slr_tf.core.landmarks import HANDS, Clip

# A clip with a hand in at most so many frames is a glimpse.
GLIMPSE_FRAMES = 3
_MOMENTS = (0.1, 0.3, 0.5, 0.7, 0.9)
_MAX_CLIPS = 200
# Trusted glimpses may be wrong as often as trusted whole clips, or this often if that is more.
_ALLOWED_ERROR = 0.02
# A model that can answer fewer glimpses than this is one of moving signs, and its lucky answers are not worth having.
_LEAST_ANSWERED = 1 / 3


def are_held_shapes(frames: Iterable[int]) -> bool:
    """Whether most of the clips with these numbers of frames are single pictures."""
    counts = list(frames)
    return 2 * counts.count(1) > len(counts)


def fit_glimpse_threshold(predict: Callable[[Clip], Any], examples: Iterable[tuple[Clip, str]]) -> float:
    """The probability that a glimpse's answer must exceed: 0 if any trusted answer will do, and 1 if none will.

    Args:
        predict: Gives a clip's `SignPrediction`.
        examples: Clips with their signs, from which single frames are cut.
    """
    whole_errors, glimpses = [], []
    for (clip, truth), _ in zip(examples, range(_MAX_CLIPS), strict=False):
        if (answer := predict(clip)).doubt:
            continue
        whole_errors.append(answer.label != truth)
        with_hand = np.flatnonzero(np.nan_to_num(clip[:, HANDS]).any((1, 2)))
        for frame in np.quantile(with_hand, _MOMENTS, method="nearest"):
            answer = predict(clip[frame : frame + 1])
            glimpses.append((0.0 if answer.doubt else answer.probability, answer.label != truth))
    if not glimpses:
        return 0.0
    trusted = sorted((glimpse for glimpse in glimpses if glimpse[0]), reverse=True)
    error_rates = np.cumsum([is_wrong for _, is_wrong in trusted]) / np.arange(1, len(trusted) + 1)
    answered = np.flatnonzero(error_rates <= max(np.mean(whole_errors), _ALLOWED_ERROR) + 1e-9).max(initial=-1) + 1
    if answered < _LEAST_ANSWERED * len(glimpses):
        return 1.0
    return trusted[answered][0] if answered < len(trusted) else 0.0
