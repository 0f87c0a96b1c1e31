"""Each side of the body in the signer's own measures, for the default isolated-sign recipe.

Arrays here are [clips, moments, 2 sides, 2 axes or 1, points]. x and y go through each operation together, because an
export spends its time on the number of its operations, not on their size.
"""

from itertools import combinations, pairwise
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from slr_tf.features.geometry import TINY, difference_matrix, mask_missing
from slr_tf.features.preprocessor import Preprocessor
from slr_tf.features.resampling import active_span, frame_numbers, resample, step
from slr_tf.landmarks import FINGER_CHAINS, MIRROR, NOSE, RIGHT_ARM, RIGHT_HAND, RIGHT_OF_HEAD
from slr_tf.records import Clips

_RIGHT = (*RIGHT_HAND, *RIGHT_ARM, *RIGHT_OF_HEAD, NOSE)
_HAND = len(RIGHT_HAND)
# Positions within a side's pose points.
_SHOULDER, _WRIST, _EYE, _EAR, _MOUTH, _NOSE = 0, 2, 6, 7, 8, 9
# Positions within a hand.
_BONES = [bone for chain in FINGER_CHAINS for bone in pairwise(chain)]
_TIPS = [chain[-1] for chain in FINGER_CHAINS]
_PAIRS = list(combinations([0, *_TIPS, *(chain[2] for chain in FINGER_CHAINS[1:])], 2))
_PLACED = [FINGER_CHAINS[2][1], 0, *_TIPS[:3], _TIPS[4]]  # the palm first

_X, _Y = np.eye(2, dtype=np.float32)[..., None]
_OUTWARD = np.stack([_Y + _X, _Y - _X])
# A point counts as known once this share of a moment's weight falls on frames that have it: across about four moments.
_KNOWN_SHARE = 0.02
# In shoulder widths, for a typical adult. The sums are the two that keep the steadiest ratio from person to person.
_SHOULDERS_PLUS_EARS, _NECK_PLUS_THRICE_FACE, _HAND_RADIUS, _HAND_BELOW_NOSE = 1.4, 1.3, 1 / 6, 0.7


class Track(NamedTuple):
    """`known` is from 0 to 1, and `xy` means nothing where it is 0."""

    xy: tf.Tensor
    known: tf.Tensor


@keras.saving.register_keras_serializable("slr_tf")
class SideFeatures(Preprocessor):
    """[clips, num_frames, 2, 245]: the side whose hand leads, then the other, mirrored to look like it.

    They do not change with the signer's place or size, a mirror, swapped hand slots or idle time at either end, and
    barely with the aspect ratio or the frame rate. Neither z nor the face mesh is read. With no pose, the hands
    give the place and size.
    """

    variable_length = False

    def __init__(self, num_frames: int = 32, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_frames = num_frames

    def extract(self, clips: Clips) -> tuple[tf.Tensor, tf.Tensor]:
        hands, pose = _sample(clips, self.num_frames)
        hands, pose, has_body = _in_body_frame(hands, pose)
        motion = _change(hands)
        by_axis, single = _hand_features(hands, motion, pose, has_body)
        blocks = tf.concat([by_axis, *_arm_features(pose)], -1), single, hands.known
        rows = (tf.reshape(each, [-1, self.num_frames, 2, each.shape[3] * each.shape[4]]) for each in blocks)
        features = _swapped_if(_left_leads(hands, motion), tf.concat(list(rows), -1))
        return features, tf.zeros_like(clips.length) + self.num_frames


def _sample(clips: Clips, count: int) -> tuple[Track, Track]:
    """The hands, which are known or unknown as a whole, and the pose."""
    points = mask_missing(clips.select([*_RIGHT, *(MIRROR[point] for point in _RIGHT)]))
    columns = tf.reshape(tf.concat([points.values[..., :2], points.present], -1), [-1, len(_RIGHT), 3])
    grid = clips.pad(tf.reshape(tf.transpose(columns, [0, 2, 1]), [-1, 2, 3, len(_RIGHT)]))
    time, seen = frame_numbers(grid), tf.reduce_max(grid[..., 2:, :_HAND], -1, keepdims=True)
    span = active_span(grid[..., :2, :_HAND], seen, time, clips.length)

    batch = 1 if clips.is_single else clips.count
    sampled = resample(tf.reshape(grid, [batch, -1, 6 * len(_RIGHT)]), time, *span, count)
    sampled = tf.reshape(sampled, [1 if clips.is_single else -1, count, 2, 3, len(_RIGHT)])
    share = sampled[..., 2:, :]
    xy, known = sampled[..., :2, :] / (share + TINY), tf.minimum(share / _KNOWN_SHARE, 1.0)
    hands, hands_known = xy[..., :_HAND], known[..., :_HAND]
    # A point that a hand always lacks stands at the centre of the others.
    ever = step(hands_known)
    hands = hands * ever + _mean(hands, ever, -1) * (1 - ever)
    return Track(hands, tf.reduce_max(hands_known, -1, keepdims=True)), Track(xy[..., _HAND:], known[..., _HAND:])


def _in_body_frame(hands: Track, pose: Track) -> tuple[Track, Track, tf.Tensor]:
    """From the nose in shoulder widths, with x reversed on the left side; and whether there was a body to measure.

    x and y each have a unit of their own, which undoes the image's aspect ratio.
    """
    ruler = _ruler()
    unneeded = ~ruler.any((0, 1)) & (np.arange(ruler.shape[-1]) != _NOSE)
    whole = tf.reduce_min(pose.known + unneeded, [2, 4], keepdims=True)
    has_body = step(tf.reduce_max(whole, 1, keepdims=True))

    def measure(from_body: tf.Tensor, from_hands: tf.Tensor) -> tf.Tensor:
        return _mean(from_body, whole) + _mean(from_hands, hands.known) * (1 - has_body)

    extent = tf.reduce_sum(pose.xy * ruler, [2, 4], keepdims=True)
    centre = tf.reduce_mean(hands.xy, -1, keepdims=True)
    unit = measure(tf.abs(extent), _radius(hands.xy - centre) / _HAND_RADIUS) + TINY**0.5
    origin = measure(_at(pose.xy, _NOSE), centre - unit * (_HAND_BELOW_NOSE * _Y))
    # Negative where x was reversed and the points kept their names.
    unit *= 1 - 2 * step(_mean(extent, whole) * -_X)
    hands_xy, pose_xy = ((xy - origin) / unit for xy in (hands.xy, pose.xy))

    wrist, arm = _at(hands_xy, 0), _at(pose_xy, _WRIST)
    farther = (_length(wrist - arm) - _length(wrist - _other(arm))) * (hands.known * whole)
    crossed = step(tf.reduce_sum(farther, [1, 2], keepdims=True))
    hands = Track(_swapped_if(crossed, hands_xy) * _OUTWARD, _swapped_if(crossed, hands.known))
    return hands, Track(pose_xy * _OUTWARD, pose.known), has_body


def _ruler() -> np.ndarray:
    """The weight of each pose coordinate [sides, axes, points] in a shoulder width, as x and as y measure it."""
    ruler = np.zeros((2, 2, len(_RIGHT) - _HAND), np.float32)
    ruler[:, 0, [_SHOULDER, _EAR]] = np.array([[-1], [1]]) / _SHOULDERS_PLUS_EARS
    ruler[:, 1, [_SHOULDER, _EYE, _MOUTH]] = np.array([1, -4, 3]) / 2 / _NECK_PLUS_THRICE_FACE
    return ruler


def _hand_features(hands: Track, motion: tf.Tensor, pose: Track, has_body: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Shape, place and motion: those with an x and a y, and the others. The factors bring each spread near 1."""
    offsets = hands.xy - tf.reduce_mean(hands.xy, -1, keepdims=True)
    radius = _radius(offsets)
    shape = offsets / radius
    bones = _mix(shape, difference_matrix(_HAND, _BONES))
    # A bone that points at the camera has no direction to speak of.
    directions = bones * tf.math.rsqrt(tf.reduce_sum(bones * bones, 3, keepdims=True) + 0.02)
    spans = _length(_mix(shape, difference_matrix(_HAND, _PAIRS))) - 1.2

    choice = np.eye(_HAND, dtype=np.float32)[:, _PLACED]
    placed = _mix(hands.xy, choice)
    from_nose = placed - _at(pose.xy, _NOSE) * (_at(pose.known, _NOSE) * has_body)
    from_palm = tf.tanh(3 * (placed + _other(_at(placed, 0)) * (_X - _Y))) * _other(hands.known)
    changes = 1.5 * _change(Track(shape, hands.known)), 2 * tf.tanh(_mix(motion, 10 * choice))
    by_axis = [shape, directions, 2 * from_nose - _Y, from_palm, *changes]
    single = [spans, 3 * tf.exp(-3 * _length(from_nose)), radius / _HAND_RADIUS - 1]
    return tf.concat(by_axis, -1) * hands.known, tf.concat(single, -1) * hands.known


def _arm_features(pose: Track) -> tuple[tf.Tensor, tf.Tensor]:
    return (pose.xy * (2 * _X + _Y) - 0.5 * _Y) * pose.known, tf.tanh(10 * _change(pose)[..., : len(RIGHT_ARM)])


def _left_leads(hands: Track, motion: tf.Tensor) -> tf.Tensor:
    """[clips, 1, 1, 1]. The hand that leads moves more and is held higher. A resting hand may well be seen more."""
    effort = (_length(motion) * (motion.shape[1] / 2) + tf.nn.relu(1.5 - hands.xy[..., 1:, :])) * hands.known
    lead = tf.reduce_mean(effort, [1, 4], keepdims=True) * np.array([-1, 1], np.float32)[:, None, None]
    return step(tf.reduce_sum(lead, 2))


def _radius(offsets: tf.Tensor) -> tf.Tensor:
    """The root mean square of a hand's points about its centre."""
    return tf.sqrt(2 * tf.reduce_mean(offsets * offsets, [3, 4], keepdims=True) + 1e-8)


def _mean(values: tf.Tensor, weights: tf.Tensor, axes: int | tuple[int, int] = (1, 2)) -> tf.Tensor:
    """By default over a whole clip. It is 0 where the weights are."""
    return tf.reduce_mean(values * weights, axes, keepdims=True) / (tf.reduce_mean(weights, axes, keepdims=True) + TINY)


def _length(vectors: tf.Tensor) -> tf.Tensor:
    return tf.sqrt(tf.reduce_sum(vectors * vectors, 3, keepdims=True))


def _change(track: Track) -> tf.Tensor:
    """Since the moment before."""
    xy, known = track
    return tf.pad((xy[:, 1:] - xy[:, :-1]) * (known[:, 1:] * known[:, :-1]), [[0, 0], [1, 0], [0, 0], [0, 0], [0, 0]])


def _at(values: tf.Tensor, position: int) -> tf.Tensor:
    return values[..., position : position + 1]


def _other(values: tf.Tensor) -> tf.Tensor:
    return tf.concat(tf.split(values, 2, 2)[::-1], 2)


def _swapped_if(condition: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    return values * (1 - condition) + _other(values) * condition


def _mix(values: tf.Tensor, matrix: np.ndarray) -> tf.Tensor:
    return tf.reshape(tf.reshape(values, [-1, _HAND]) @ matrix, [-1, *values.shape[1:-1], matrix.shape[1]])
