"""Each side of the body in the signer's own measures, for the default isolated-sign recipe.

Arrays here are [clips, moments, 2 sides, points].
"""

from itertools import combinations, pairwise
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from slr_tf.features.geometry import TINY, difference_matrix, mask_missing
from slr_tf.features.preprocessor import Preprocessor
from slr_tf.features.resampling import active_span, resample, step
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

_OUTWARD = np.array([[1], [-1]], np.float32)
# A point counts as known once this share of a moment's weight falls on frames that have it: across about four moments.
_KNOWN_SHARE = 0.02
# In shoulder widths, for a typical adult. The sums are the two that keep the steadiest ratio from person to person.
_SHOULDERS_PLUS_EARS, _NECK_PLUS_THRICE_FACE, _HAND_RADIUS, _HAND_BELOW_NOSE = 1.4, 1.3, 1 / 6, 0.7


class Track(NamedTuple):
    """`known` is from 0 to 1, and x and y mean nothing where it is 0."""

    x: tf.Tensor
    y: tf.Tensor
    known: tf.Tensor

    def at(self, position: int) -> "Track":
        return Track(*(values[..., position : position + 1] for values in self))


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
        features = tf.concat([_hand_features(hands, pose, has_body), _arm_features(pose), hands.known], -1)
        features = _swapped_if(_left_leads(hands), features)
        return features, tf.zeros_like(clips.length) + self.num_frames


def _sample(clips: Clips, count: int) -> tuple[Track, Track]:
    """The hands, which are known or unknown as a whole, and the pose."""
    points = mask_missing(clips.select([*_RIGHT, *(MIRROR[point] for point in _RIGHT)]))
    columns = tf.reshape(tf.concat([points.values[..., :2], points.present], -1), [-1, len(_RIGHT), 3])
    sides = clips.pad(tf.reshape(tf.transpose(columns, [0, 2, 1]), [-1, 2, 3 * len(_RIGHT)]))
    x, y, present = (values[..., :_HAND] for values in tf.split(sides, 3, -1))
    span = active_span(tf.concat([x, y], -1), tf.reduce_max(present, -1, keepdims=True), clips.length)

    batch = 1 if clips.is_single else clips.count
    sampled = resample(tf.reshape(sides, [batch, -1, 6 * len(_RIGHT)]), *span, count)
    x, y, share = tf.split(tf.reshape(sampled, [1 if clips.is_single else -1, count, 2, 3 * len(_RIGHT)]), 3, -1)
    track = Track(x / (share + TINY), y / (share + TINY), tf.minimum(share / _KNOWN_SHARE, 1.0))
    hands, pose = Track(*(each[..., :_HAND] for each in track)), Track(*(each[..., _HAND:] for each in track))
    # A point that a hand always lacks stands at the centre of the others.
    ever = step(hands.known)
    x, y = (axis * ever + _mean(axis, ever, -1) * (1 - ever) for axis in hands[:2])
    return Track(x, y, tf.reduce_max(hands.known, -1, keepdims=True)), pose


def _in_body_frame(hands: Track, pose: Track) -> tuple[Track, Track, tf.Tensor]:
    """From the nose in shoulder widths, with x reversed on the left side; and whether there was a body to measure.

    x and y each have a unit of their own, which undoes the image's aspect ratio.
    """
    shoulder, eye, ear, mouth, nose = map(pose.at, (_SHOULDER, _EYE, _EAR, _MOUTH, _NOSE))
    whole = shoulder.known * eye.known * ear.known * mouth.known * nose.known
    whole *= _other(whole)
    has_body = step(tf.reduce_sum(whole, [1, 2], keepdims=True))

    def measure(from_body: tf.Tensor, from_hands: tf.Tensor) -> tf.Tensor:
        return _mean(from_body, whole) + _mean(from_hands, hands.known) * (1 - has_body)

    across = shoulder.x + ear.x
    width = (_other(across) - across) * _OUTWARD / _SHOULDERS_PLUS_EARS
    height = (shoulder.y - eye.y + 3 * (mouth.y - eye.y)) / _NECK_PLUS_THRICE_FACE
    by_hand = _centred(hands)[2] / _HAND_RADIUS
    x_unit, y_unit = (measure(tf.abs(extent), by_hand) + TINY**0.5 for extent in (width, height))
    # Negative where x was reversed and the points kept their names.
    x_unit *= 1 - 2 * step(-_mean(width, whole))
    x_origin, y_origin = (
        measure(nose.x, _centre(hands.x)),
        measure(nose.y, _centre(hands.y) - _HAND_BELOW_NOSE * y_unit),
    )
    hands, pose = (Track((x - x_origin) / x_unit, (y - y_origin) / y_unit, known) for x, y, known in (hands, pose))

    def distance(wrist: Track) -> tf.Tensor:
        return _mean(_length(hands.x[..., :1] - wrist.x, hands.y[..., :1] - wrist.y), hands.known * whole)

    wrist = pose.at(_WRIST)
    crossed = step(distance(wrist) - distance(Track(*map(_other, wrist))))
    hands = Track(*(_swapped_if(crossed, values) for values in hands))
    return hands._replace(x=hands.x * _OUTWARD), pose._replace(x=pose.x * _OUTWARD), has_body


def _hand_features(hands: Track, pose: Track, has_body: tf.Tensor) -> tf.Tensor:
    """Shape, place and motion. The factors bring each kind of feature to a spread of about 1."""
    x, y, radius = _centred(hands)
    x, y = x / radius, y / radius
    shape = tf.concat([x, y], -1)
    bones = _differences(x, _BONES), _differences(y, _BONES)
    # A bone that points at the camera has no direction to speak of.
    directions = [axis * tf.math.rsqrt(tf.square(bones[0]) + tf.square(bones[1]) + 0.02) for axis in bones]
    spans = _length(_differences(x, _PAIRS), _differences(y, _PAIRS)) - 1.2

    choice = np.eye(_HAND, dtype=np.float32)[:, _PLACED]
    placed = Track(_mix(hands.x, choice), _mix(hands.y, choice), hands.known)
    nose, palm = pose.at(_NOSE), Track(*map(_other, placed.at(0)))
    x, y = placed.x - nose.x * nose.known * has_body, placed.y - nose.y * nose.known * has_body
    place = [2 * x, 2 * y - 1, 3 * tf.exp(-3 * _length(x, y)), radius / _HAND_RADIUS - 1]
    from_palm = [tf.tanh(3 * offset) * palm.known for offset in (placed.x + palm.x, placed.y - palm.y)]
    motion = [1.5 * _change(shape, hands.known), *(2 * tf.tanh(10 * _change(axis, hands.known)) for axis in placed[:2])]
    return tf.concat([shape, *directions, spans, *place, *from_palm, *motion], -1) * hands.known


def _arm_features(pose: Track) -> tf.Tensor:
    motion = (tf.tanh(10 * _change(axis, pose.known)[..., : len(RIGHT_ARM)]) for axis in pose[:2])
    return tf.concat([2 * pose.x * pose.known, (pose.y - 0.5) * pose.known, *motion], -1)


def _left_leads(hands: Track) -> tf.Tensor:
    """The hand that leads moves more and is held higher. A resting hand may well be seen more."""
    speed = _length(_change(hands.x, hands.known), _change(hands.y, hands.known)) * hands.x.shape[1]
    effort = tf.reduce_mean((speed / 2 + tf.nn.relu(1.5 - hands.y)) * hands.known, [1, 3], keepdims=True)
    return step(effort[:, :, 1:] - effort[:, :, :1])


def _centred(hands: Track) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """x and y about each hand's centre, and its root mean square radius."""
    x, y = hands.x - _centre(hands.x), hands.y - _centre(hands.y)
    return x, y, tf.sqrt(_centre(x * x + y * y) + 1e-8)


def _centre(values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(values, -1, keepdims=True)


def _mean(values: tf.Tensor, weights: tf.Tensor, axes: int | tuple[int, int] = (1, 2)) -> tf.Tensor:
    """By default over a whole clip. It is 0 where the weights are."""
    return tf.reduce_sum(values * weights, axes, keepdims=True) / (tf.reduce_sum(weights, axes, keepdims=True) + TINY)


def _length(x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    return tf.sqrt(x * x + y * y)


def _change(values: tf.Tensor, known: tf.Tensor) -> tf.Tensor:
    """Since the moment before."""
    return tf.pad((values[:, 1:] - values[:, :-1]) * (known[:, 1:] * known[:, :-1]), [[0, 0], [1, 0], [0, 0], [0, 0]])


def _other(values: tf.Tensor) -> tf.Tensor:
    return tf.concat([values[:, :, 1:], values[:, :, :1]], 2)


def _swapped_if(condition: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    return values * (1 - condition) + _other(values) * condition


def _differences(values: tf.Tensor, pairs: list[tuple[int, int]]) -> tf.Tensor:
    return _mix(values, difference_matrix(_HAND, pairs))


def _mix(values: tf.Tensor, matrix: np.ndarray) -> tf.Tensor:
    return tf.reshape(tf.reshape(values, [-1, _HAND]) @ matrix, [-1, *values.shape[1:-1], matrix.shape[1]])
