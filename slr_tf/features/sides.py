"""Hands and arms, normalised by shoulder width, for the default isolated-sign recipe."""

from itertools import combinations, pairwise
from typing import Any, ClassVar

import keras
import numpy as np
import tensorflow as tf

from slr_tf.batches import Clips
from slr_tf.core.landmarks import FINGER_CHAINS, MIRROR, RIGHT_ARM, RIGHT_HAND
from slr_tf.features import tracks
from slr_tf.features.body_frame import HAND_RADIUS, in_body_frame
from slr_tf.features.choosing_hands import sort_hands
from slr_tf.features.geometry import TINY, difference_matrix, mask_missing, step
from slr_tf.features.preprocessor import Preprocessor
from slr_tf.features.resampling import frame_numbers, resample
from slr_tf.features.sign_span import sign_span
from slr_tf.features.tracks import NOSE_TIP, SIDE_POSE, WRIST, Track, X, Y

_RIGHT = (*RIGHT_HAND, *SIDE_POSE)
_HAND = len(RIGHT_HAND)
# Positions within a hand.
_BONES = [bone for chain in FINGER_CHAINS for bone in pairwise(chain)]
_TIPS = [chain[-1] for chain in FINGER_CHAINS]
_PAIRS = list(combinations([0, *_TIPS, *(chain[2] for chain in FINGER_CHAINS[1:])], 2))
_KEY_POINTS = [FINGER_CHAINS[2][1], 0, *_TIPS[:3], _TIPS[4]]  # the palm first

# A point counts as known once this share of a moment's weight falls on frames that have it: across about four moments.
_KNOWN_SHARE = 0.02
# A squared length, in hand radii. A shorter bone points at the camera, so its direction is faded out.
_SHORT_BONE = 0.02
# Offsets and gains that bring each block's mean near 0 and its spread near 1.
_TYPICAL_SPAN = 1.2
_PLACE_GAIN, _PLACE_OFFSET = 2, Y
_POSE_GAIN, _POSE_OFFSET = 2 * X + Y, 0.5 * Y
_SHAPE_CHANGE_GAIN, _MOTION_GAIN, _NEARNESS_GAIN = 1.5, 2, 3
# Per shoulder width: how soon a distance or a speed saturates, so that small ones are told apart best.
_DISTANCE_SHARPNESS, _SPEED_SHARPNESS = 3, 10
# In shoulder widths below the nose. A hand counts as held high by how far it is above this.
_WAIST = 1.5


@keras.saving.register_keras_serializable("slr_tf")
class SideFeatures(Preprocessor):
    """[clips, num_frames, 2, 245]: the side whose hand leads, then the other, mirrored to look like it.

    They do not change with the signer's place or size, a mirror, swapped hand slots or a bystander's hand. They barely
    change with a wait at either end, the aspect ratio or the frame rate. Neither z nor the face mesh is read.

    The columns are the x of each of `XY_BLOCKS`, then their y, and then `PLAIN_BLOCKS`.

    Args:
        num_frames: The number of moments at which the sign is sampled.
        fill_pose: Whether to complete a partly seen head and shoulders. Otherwise they count as not seen.
    """

    XY_BLOCKS = (
        ("shape", _HAND),  # the hand's points about their centre, in radii of the hand
        ("bone_directions", len(_BONES)),
        ("from_nose", len(_KEY_POINTS)),  # the palm, the wrist and four fingertips
        ("from_other_palm", len(_KEY_POINTS)),
        ("shape_change", _HAND),
        ("motion", len(_KEY_POINTS)),
        ("pose", len(SIDE_POSE)),
        ("arm_motion", len(RIGHT_ARM)),
    )
    PLAIN_BLOCKS = (("spans", len(_PAIRS)), ("nearness_to_nose", len(_KEY_POINTS)), ("hand_size", 1), ("hand_known", 1))

    variable_length = False
    unsaved_options: ClassVar = {"fill_pose": False}

    def __init__(self, num_frames: int = 32, fill_pose: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_frames, self.fill_pose = num_frames, fill_pose

    def extract(self, clips: Clips) -> tuple[tf.Tensor, tf.Tensor]:
        grid = side_grid(clips)
        time, seen = frame_numbers(grid), tf.reduce_max(grid[..., 2:, :_HAND], -1, keepdims=True)
        arms = tracks.point(grid[..., 1:2, :], _HAND + WRIST)
        span = sign_span(grid[..., :2, :_HAND], seen, arms, time, clips.length)
        rows = tf.reshape(grid, [1 if clips.is_single else clips.count, -1, 6 * len(_RIGHT)])
        sampled = resample(rows, time, *span, self.num_frames)
        sampled = tf.reshape(sampled, [1 if clips.is_single else -1, self.num_frames, 2, 3, len(_RIGHT)])
        return describe_sides(sampled, self.num_frames, self.fill_pose), tf.zeros_like(clips.length) + self.num_frames


def side_grid(clips: Clips) -> tf.Tensor:
    """[clips, time, 2 sides, 3, points]: x, y and presence of the signer's hand, and then of the pose."""
    points = mask_missing(clips.select_placed([*_RIGHT, *(MIRROR[point] for point in _RIGHT)]))
    columns = tf.reshape(tf.concat([points.values[..., :2], points.present], -1), [-1, len(_RIGHT), 3])
    columns = tf.reshape(tf.transpose(columns, [0, 2, 1]), [-1, 2, 3, len(_RIGHT)])
    left, right = tf.split(sort_hands(clips).bystanders, 2, 1)
    is_hand = (np.arange(len(_RIGHT)) < _HAND).astype(np.float32)
    return clips.pad(columns * (1 - tf.concat([right, left], 1)[..., None] * is_hand))


def describe_sides(
    sampled: tf.Tensor, moments_per_sign: int, fill_pose: bool = True, inside: tf.Tensor | None = None
) -> tf.Tensor:
    """The features of weighted means of `side_grid`'s frames. `inside` is as for `in_body_frame`."""
    hands, pose, has_body = in_body_frame(*_as_tracks(sampled), fill_pose, inside)
    motion = hands.change()
    hand_xy, hand_plain = _hand_blocks(hands, motion, pose, has_body)
    blocks = tf.concat([hand_xy, *_pose_blocks(pose)], -1), hand_plain, hands.known
    rows = (tracks.reshaped(each, [2, each.shape[3] * each.shape[4]], sampled) for each in blocks)
    return tracks.swapped_if(_left_leads(hands, motion, moments_per_sign), tf.concat(list(rows), -1))


def _as_tracks(sampled: tf.Tensor) -> tuple[Track, Track]:
    """The signer's hands, which are known or unknown as a whole, and the pose."""
    share = sampled[..., 2:, :]
    xy, known = sampled[..., :2, :] / (share + TINY), tf.minimum(share / _KNOWN_SHARE, 1.0)
    hands, hands_known = xy[..., :_HAND], known[..., :_HAND]
    # A point that a hand always lacks stands at the centre of the others.
    is_ever_known = step(hands_known)
    hands = hands * is_ever_known + tracks.mean(hands, is_ever_known, -1) * (1 - is_ever_known)
    return Track(hands, tf.reduce_max(hands_known, -1, keepdims=True)), Track(xy[..., _HAND:], known[..., _HAND:])


def _hand_blocks(hands: Track, motion: tf.Tensor, pose: Track, has_body: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The hands' share of `XY_BLOCKS`, and of `PLAIN_BLOCKS`."""
    offsets = hands.xy - tf.reduce_mean(hands.xy, -1, keepdims=True)
    radius = tracks.radius(offsets)
    shape = offsets / radius
    bones = _mix(shape, difference_matrix(_HAND, _BONES))
    choice = np.eye(_HAND, dtype=np.float32)[:, _KEY_POINTS]
    key_points = _mix(hands.xy, choice)
    from_nose = key_points - tracks.point(pose.xy, NOSE_TIP) * (tracks.point(pose.known, NOSE_TIP) * has_body)
    # The other side's x runs the other way.
    from_other_palm = key_points + tracks.other_side(tracks.point(key_points, 0)) * (X - Y)
    xy_blocks = [
        shape,
        bones * tf.math.rsqrt(tf.reduce_sum(bones * bones, 3, keepdims=True) + _SHORT_BONE),
        _PLACE_GAIN * from_nose - _PLACE_OFFSET,
        tf.tanh(_DISTANCE_SHARPNESS * from_other_palm) * tracks.other_side(hands.known),
        _SHAPE_CHANGE_GAIN * Track(shape, hands.known).change(),
        _MOTION_GAIN * tf.tanh(_mix(motion, _SPEED_SHARPNESS * choice)),
    ]
    plain_blocks = [
        tracks.length(_mix(shape, difference_matrix(_HAND, _PAIRS))) - _TYPICAL_SPAN,
        _NEARNESS_GAIN * tf.exp(-_DISTANCE_SHARPNESS * tracks.length(from_nose)),
        radius / HAND_RADIUS - 1,
    ]
    return tf.concat(xy_blocks, -1) * hands.known, tf.concat(plain_blocks, -1) * hands.known


def _pose_blocks(pose: Track) -> tuple[tf.Tensor, tf.Tensor]:
    arm_motion = tf.tanh(_SPEED_SHARPNESS * pose.change()[..., : len(RIGHT_ARM)])
    return (pose.xy * _POSE_GAIN - _POSE_OFFSET) * pose.known, arm_motion


def _left_leads(hands: Track, motion: tf.Tensor, moments_per_sign: int) -> tf.Tensor:
    """[clips, 1, 1, 1]. The hand that leads moves more and is held higher. A resting hand may well be seen more."""
    speed, height = tracks.length(motion) * (moments_per_sign / 2), tf.nn.relu(_WAIST - hands.xy[..., 1:, :])
    effort = tf.reduce_mean((speed + height) * hands.known, [1, 4], keepdims=True)
    return step(tf.reduce_sum(effort * np.array([-1, 1], np.float32)[:, None, None], 2))


def _mix(values: tf.Tensor, matrix: np.ndarray) -> tf.Tensor:
    return tracks.reshaped(tf.reshape(values, [-1, _HAND]) @ matrix, [*values.shape[2:-1], matrix.shape[1]], values)
