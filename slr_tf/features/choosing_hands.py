"""Which of the hands in view are the signer's, and which of those leads."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from slr_tf.batches import Clips
from slr_tf.batches.timeline import Timeline
from slr_tf.core.landmarks import HANDS, LEFT_HAND, WRISTS
from slr_tf.features.geometry import TINY, Masked, clip_mean, mask_missing, split, step

# In hand sizes. In WLASL, one hand in ten thousand is tracked farther than this from the nearer wrist of the pose.
_REACH = 4.0
# Hands that mirror each other move alike, and then the one that is seen more should lead.
_CLEARLY_MORE = 1.05


class HandOwners(NamedTuple):
    """Whose each hand is. Both are [frames, 2, 1], 1 or 0 for the left and the right hand."""

    own: tf.Tensor
    bystanders: tf.Tensor


def sort_hands(clips: Clips) -> HandOwners:
    """Tell the signer's hands from a bystander's, which are far from both wrists of the pose."""
    hands, arms = split(mask_missing(clips.select_placed(HANDS + WRISTS)), [len(HANDS), len(WRISTS)])
    xy = tf.reshape(hands.values[..., :2], [-1, 2, len(LEFT_HAND), 2])
    present = tf.reshape(hands.present, [-1, 2, len(LEFT_HAND), 1])
    # Only whole hands are measured.
    seen, whole = tf.reduce_max(present, 2), tf.reduce_min(present, 2)
    square_size = tf.reduce_sum(tf.math.reduce_variance(xy, 2) * whole, [1, 2], keepdims=True)
    mean_square_size = clips.sum(square_size) / (clips.sum(tf.reduce_sum(whole, 1, keepdims=True)) + TINY)

    gaps = xy[:, :, :1] - tf.reshape(arms.values[..., :2], [-1, 1, 2, 2])
    square_distance = tf.reduce_min(tf.reduce_sum(gaps * gaps, -1), -1, keepdims=True)
    is_far = step(square_distance - _REACH**2 * clips.per_frame(mean_square_size))
    bystanders = is_far * whole * tf.reduce_min(arms.present, 1, keepdims=True)
    return HandOwners(seen - bystanders, bystanders)


def left_leads(
    left: Masked, right: Masked, timeline: Timeline, together: float, weights: Sequence[tf.Tensor | float] = (1.0, 1.0)
) -> tf.Tensor:
    """[clips, 1, 1]: 1 if the left hand leads, and 0 if the right one does or they tie.

    The hand that is seen more leads. But of the frames with a hand, if more than the share `together` show both, a
    hand that moves clearly more leads. A resting hand is easy to track, and so is often the one seen more.
    `weights` scale the movement of the left and the right hand in each frame.
    """

    def movement(hand: Masked, weight: tf.Tensor | float) -> tf.Tensor:
        offsets = tf.abs(hand.values - clip_mean(hand.values, hand.present, timeline))
        return timeline.total(offsets * (hand.present * weight))

    left_is_seen_more = step(timeline.total(left.present - right.present))
    if together >= 1:
        return left_is_seen_more
    both = timeline.total(left.present * right.present)
    either = timeline.total(tf.maximum(left.present, right.present))
    left_moves, right_moves = movement(left, weights[0]), movement(right, weights[1])
    left_takes_lead = step(left_moves - _CLEARLY_MORE * right_moves) * (1 - left_is_seen_more)
    left_loses_lead = step(right_moves - _CLEARLY_MORE * left_moves) * left_is_seen_more
    return left_is_seen_more + (left_takes_lead - left_loses_lead) * step(both - together * either)
