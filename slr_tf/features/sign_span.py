"""Finding the sign within a clip.

Arrays here are [clips, time, 2 sides, 2 ends or 1, points or 1]. The start and the end of the sign are found at once,
along the fourth axis, because an export spends its time on the number of its operations.
"""

import numpy as np
import tensorflow as tf

from slr_tf.features.geometry import TINY, step

# Distances are in hand sizes. A hand's size is its points' mean distance from the wrist, as |x| + |y|.
# A hand has moved once its points are this far from where they were. A tracker's jitter stays below it.
_MOVED = 0.12
# A hand has left its rest once they are this far away, or this share of their farthest. A change of shape counts
# _SHAPE_WEIGHT times, because a waiting hand only drifts, while a signing one also turns or bends.
_OFF_REST, _OFF_REST_SHARE, _SHAPE_WEIGHT = 1.3, 0.4, 4
# If the hands' heights span this range, a hand near its top is raised, and one near its bottom is lowered.
# The two shares are measured from the top.
_RAISED_RANGE, _RAISED_SHARE, _LOWERED_SHARE = 1.5, 0.3, 0.75
# Bursts of signing belong together while the pause between them, times this, is shorter than they are.
_PAUSE_COST = 0.5**0.5
# In frames: the longest slow start or end of a sign, and the longest hold of a raised hand. Anything longer is a wait.
_LEAD_IN, _LONGEST_HOLD = 24, 75
_WAIT_FRAMES_KEPT = 3
_HUGE = 1e5
# Along the axis of the two ends: the direction in time that leads out of the sign.
_OUTWARD = np.array([[-1], [1]], np.float32)


def sign_span(
    hands: tf.Tensor, seen: tf.Tensor, arms: tf.Tensor, time: tf.Tensor, length: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """The first and last frame of the sign, each [clips, 1, 1].

    The sign runs from when a hand leaves its first posture until it reaches its last. If none moves, it lasts as long
    as one is seen; if none is seen, it is the whole clip. Where that would take in a long, restless wait, the sign
    starts or ends with the main burst of signing instead.

    Args:
        hands: [clips, time, 2 sides, 2 axes, points], 0 where missing.
        seen: [clips, time, 2 sides, 1, 1], 1 or 0.
        arms: [clips, time, 2 sides, 1, 1], the y of the pose's wrists, 0 where missing.
        time: [1, time], the numbers of the frames.
        length: [clips], the frames in each clip.
    """
    time = tf.reshape(time, [1, -1, 1, 1, 1])
    clip_span = tf.reshape(tf.cast(length - 1, tf.float32), [-1, 1, 1, 1, 1]) * (_OUTWARD > 0)
    any_seen = _clip_max(seen)
    seen_span = _first_and_last(seen, time) * any_seen + clip_span * (1 - any_seen)

    shapes = hands - hands[..., :1]
    size = tf.reduce_sum(tf.abs(shapes), [3, 4], keepdims=True)
    values = tf.concat([*tf.split(hands, 2, 3), *tf.split(shapes, 2, 3)], -1)
    postures = tf.reduce_sum(values * tf.nn.relu(1 - tf.abs(time - seen_span)), 1, keepdims=True)
    distance, shape_change = (
        tf.reduce_sum(half, -1, keepdims=True) * seen for half in tf.split(tf.abs(values - postures), 2, -1)
    )
    first, last = tf.split(seen_span, 2, 3)
    ends = tf.minimum(tf.maximum(_first_and_last(step(distance - _MOVED * size), time) + _OUTWARD, first), last)
    ends = tf.concat([tf.reduce_min(ends, 3, keepdims=True), tf.reduce_max(ends, 3, keepdims=True)], 3)

    signing = _is_signing(hands, seen, arms, distance + _SHAPE_WEIGHT * shape_change, size)
    burst = _main_burst(signing, time)
    waits = step((ends - burst) * _OUTWARD - _LEAD_IN) * _clip_max(signing)
    ends = tf.reshape(ends + (burst + _WAIT_FRAMES_KEPT * _OUTWARD - ends) * waits, [-1, 1, 2])
    return tf.reduce_min(ends, -1, keepdims=True), tf.reduce_max(ends, -1, keepdims=True)


def _is_signing(hands: tf.Tensor, seen: tf.Tensor, arms: tf.Tensor, distance: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """[clips, time, 1, 1, 1]: a hand is raised, or else is neither lowered nor near its first or last posture."""
    size = _clip_sum(size) / (_clip_sum(seen) + TINY)
    # Summed over the points, as sizes are. The tracker loses a fast hand, but not its arm.
    y = tf.reduce_sum(hands[..., 1:, :], -1, keepdims=True)
    top, bottom = -_clip_max(-y - _HUGE * (1 - seen)), _clip_max(y - _HUGE * (1 - seen))
    depth = (y + arms * hands.shape[-1] * (1 - seen) - top) / (bottom - top + TINY)
    was_raised = step(bottom - top - _RAISED_RANGE * size)
    is_raised = step(_RAISED_SHARE - depth) * was_raised * step(seen + tf.abs(arms))
    is_lowered = step(depth - _LOWERED_SHARE) * was_raised

    away = tf.reduce_min(distance, 3, keepdims=True)
    is_off_rest = step(away - tf.minimum(_OFF_REST * size, _OFF_REST_SHARE * _clip_max(away)))
    moves = tf.reduce_max(is_off_rest * (1 - is_lowered), 2, keepdims=True)
    holds = tf.reduce_max(is_raised, 2, keepdims=True) * (1 - moves)
    return moves + holds * step(_LONGEST_HOLD - _clip_sum(holds))


def _main_burst(signing: tf.Tensor, time: tf.Tensor) -> tf.Tensor:
    """The first and last frame of the best stretch around the median frame of signing.

    A stretch scores 1 for each frame of signing, and loses `_PAUSE_COST` for each frame of pause.
    """
    count = tf.reshape(tf.cumsum(tf.reshape(signing, [tf.shape(signing)[0], -1]), 1), tf.shape(signing))
    middle = tf.reduce_sum(step(_clip_max(count) / 2 - count), 1, keepdims=True)
    gain = ((1 + _PAUSE_COST) * count - _PAUSE_COST * time) * _OUTWARD
    gain -= _HUGE * (1 - signing * step((time - middle) * _OUTWARD + 0.5))
    return _first_and_last(step(gain - _clip_max(gain) + 1e-3), time)


def _first_and_last(flags: tf.Tensor, time: tf.Tensor) -> tf.Tensor:
    """The first and the last frame that is flagged."""
    return (_clip_max(flags * (time * _OUTWARD + _HUGE)) - _HUGE) * _OUTWARD


def _clip_max(values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_max(values, [1, 2], keepdims=True)


def _clip_sum(values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(values, [1, 2], keepdims=True)
