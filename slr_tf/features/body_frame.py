"""Coordinates from the signer's nose, in shoulder widths, even when part of the pose is missing."""

import numpy as np
import tensorflow as tf

from slr_tf.features import tracks
from slr_tf.features.geometry import TINY, step
from slr_tf.features.tracks import EAR, ELBOW, EYE, MOUTH, NOSE_TIP, SHOULDER, SIDE_POSE, WRIST, Track, X, Y

# In shoulder widths, for a typical adult.
HAND_RADIUS = 1 / 6
_HAND_BELOW_NOSE = 0.7
# The units of x and y come from these two sums of distances, which vary least from person to person.
_SHOULDERS_PLUS_EARS, _NECK_PLUS_THRICE_FACE = 1.4, 1.3
# How far out from the nose and below it each point is: medians over WLASL, INCLUDE and the asl-signs competition.
_TYPICAL = {SHOULDER: (0.5, 0.565), ELBOW: (0.72, 1.35), EYE: (0.107, -0.097), EAR: (0.2, -0.04), MOUTH: (0.082, 0.115)}
# Elbows move, so they count for little beside the head and shoulders, and are never filled in.
_ELBOW_WEIGHT = 0.02
# The size of the hands counts as much as points that spread over this many square shoulder widths.
_HAND_WEIGHT = 1e-3
# The shoulder width, as a fraction of the image, where neither the pose nor a hand can tell.
_USUAL_UNIT = 0.3
# No arm reaches so many shoulder widths. One clip with a misjudged unit would otherwise ruin BatchNorm's averages.
_FARTHEST = 6.0
_OUTWARD = np.stack([Y + X, Y - X])
_IS_RIGID = np.isin(range(len(SIDE_POSE)), [SHOULDER, EYE, EAR, MOUTH, NOSE_TIP]).astype(np.float32)
# Both are [sides, axes, points]: the typical pose, and each coordinate's weight in a shoulder width.
_TYPICAL_POSE, _UNIT_WEIGHTS = np.zeros((2, 2, 2, len(SIDE_POSE)), np.float32)
_TYPICAL_POSE[..., list(_TYPICAL)] = np.transpose(list(_TYPICAL.values())) * _OUTWARD * (Y - X)
_UNIT_WEIGHTS[:, 0, [SHOULDER, EAR]] = np.array([[-1], [1]]) / _SHOULDERS_PLUS_EARS
_UNIT_WEIGHTS[:, 1, [SHOULDER, EYE, MOUTH]] = np.array([1, -4, 3]) / 2 / _NECK_PLUS_THRICE_FACE


def in_body_frame(
    hands: Track, pose: Track, fill_pose: bool, inside: tf.Tensor | None = None
) -> tuple[Track, Track, tf.Tensor]:
    """The hands and the pose, with x reversed on the left side; and whether there was a body to measure.

    x and y each have a unit of their own, which undoes the image's aspect ratio. With no body, the hands give the place
    and the size. `fill_pose` first completes a head and shoulders of which only some points were seen. If the clips are
    padded, `inside` [clips, moments, 1, 1, 1] is 0 for the padding.
    """
    centre = tf.reduce_mean(hands.xy, -1, keepdims=True)
    hand_unit = tracks.mean(tracks.radius(hands.xy - centre), hands.known) / HAND_RADIUS
    hand_unit += _USUAL_UNIT * (1 - step(hand_unit))
    if fill_pose:
        pose = _with_gaps_filled(pose, hand_unit, inside)
    is_complete = tf.reduce_min(pose.known + (1 - _IS_RIGID), [2, 4], keepdims=True)
    has_body = step(tf.reduce_max(is_complete, 1, keepdims=True))

    extent = tf.reduce_sum(pose.xy * _UNIT_WEIGHTS, [2, 4], keepdims=True)
    unit = tracks.mean(tf.abs(extent), is_complete) + hand_unit * (1 - has_body) + TINY**0.5
    above_hands = tracks.mean(centre - unit * (_HAND_BELOW_NOSE * Y), hands.known)
    origin = tracks.mean(tracks.point(pose.xy, NOSE_TIP), is_complete) + above_hands * (1 - has_body)
    # Negative where x was reversed and the points kept their names.
    unit *= 1 - 2 * step(tracks.mean(extent, is_complete) * -X)
    hands, pose = (
        Track(tf.clip_by_value((xy - origin) / unit, -_FARTHEST, _FARTHEST), known) for xy, known in (hands, pose)
    )

    crossed = _are_crossed(hands, pose, is_complete)
    hands = Track(tracks.swapped_if(crossed, hands.xy) * _OUTWARD, tracks.swapped_if(crossed, hands.known))
    return hands, Track(pose.xy * _OUTWARD, pose.known), has_body


def _with_gaps_filled(pose: Track, hand_unit: tf.Tensor, inside: tf.Tensor | None) -> Track:
    """With the missing points of the head and shoulders taken from a typical pose, fitted to the known ones."""
    known = tf.reduce_mean(pose.known, 1, keepdims=True) if inside is None else tracks.mean(pose.known, inside, 1)
    weights = known * (_IS_RIGID + _ELBOW_WEIGHT * (np.arange(len(SIDE_POSE)) == ELBOW)).astype(np.float32)
    places = tracks.mean(pose.xy, pose.known, 1)
    # A straight line through each axis, by least squares. The hands decide a slope that the points leave open.
    middle = tracks.mean(_TYPICAL_POSE, weights, (2, 4))
    typical = _TYPICAL_POSE - middle
    covariance, variance = (
        tf.reduce_sum(weights * typical * values, [2, 4], keepdims=True) for values in (places, typical)
    )
    unit = (covariance + _HAND_WEIGHT * hand_unit) / (variance + _HAND_WEIGHT)
    fitted = tracks.mean(places, weights, (2, 4)) + unit * typical

    gaps = (1 - pose.known) * (_IS_RIGID * step(tf.reduce_max(weights, [2, 4], keepdims=True)))
    gaps = gaps if inside is None else gaps * inside
    return Track(pose.xy + (fitted - pose.xy) * gaps, pose.known + gaps)


def _are_crossed(hands: Track, pose: Track, is_complete: tf.Tensor) -> tf.Tensor:
    """Whether the hands are nearer to each other's arm than to their own, as when their slots were swapped."""
    wrist, arm = tracks.point(hands.xy, 0), tracks.point(pose.xy, WRIST)
    has_arms = tf.reduce_min(tracks.point(pose.known, WRIST), 2, keepdims=True)
    farther = tracks.length(wrist - arm) - tracks.length(wrist - tracks.other_side(arm))
    return step(tf.reduce_sum(farther * (hands.known * (is_complete * has_arms)), [1, 2], keepdims=True))
