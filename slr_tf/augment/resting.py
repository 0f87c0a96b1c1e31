"""What hands do when they are not spelling: they rise, fall, rest and tremble. Lengths are in hand sizes."""

import math

import numpy as np
import tensorflow as tf
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from pydantic.dataclasses import dataclass

from slr_tf.augment.augmentation import ClipAugmentation, Positive, Random
from slr_tf.augment.parts import hand_size, is_present, multiply, split_parts
from slr_tf.batches import Batch, Clips
from slr_tf.batches.batch import fill_missing
from slr_tf.batches.timeline import Timeline
from slr_tf.core.landmarks import ELBOWS, POSE, WRISTS
from slr_tf.datasets.synthetic.body import hand

# The direction of x that leads to the middle of the body, for the left hand and for the right.
_INWARD = (-1.0, 1.0)
_FASTEST = 5  # frames from rest to spelling
_X, _Y, _Z = np.eye(3, dtype=np.float32)
# Each cross product with a unit axis, as a matrix.
_CROSS = np.cross(np.eye(3, dtype=np.float32)[:, None], np.eye(3, dtype=np.float32))
# How much of a hand's fall each point of the pose shares, by side.
_FOLLOWS = [
    (np.isin(POSE, range(wrist, wrist + 7, 2)) + 0.2 * np.isin(POSE, elbow)).astype(np.float32)[:, None]
    for wrist, elbow in zip(WRISTS, ELBOWS, strict=True)
]


def _loose_hands(count: int = 256) -> np.ndarray:
    """Upright right hands of size 1 about their wrists. Most are relaxed; in some, each finger curls on its own."""
    rng = np.random.default_rng(0)
    unevenness = rng.choice([0.08, 0.15, 0.5], (count, 1))
    curl = (rng.uniform(0, 0.75, (count, 1)) + unevenness * rng.normal(size=(count, 5))).clip(0, 1)
    points = hand(curl, rng.uniform(-0.3, 1, count), np.zeros(count), np.zeros(count))
    return (points / np.sqrt(points[..., :2].var(1).sum(-1))[:, None, None]).astype(np.float32)


_LOOSE_HANDS = _loose_hands()


@dataclass(frozen=True)
class RaiseAndLower(ClipAugmentation):
    """Add frames before and after a clip, in which its hands come up from rest and go down again.

    The way takes up to `frames` frames and is `depth` long, and the hands then rest for up to `rest` frames. They
    relax and turn as they fall, and often leave the picture.
    """

    frames: PositiveInt = 26
    rest: NonNegativeInt = 15
    depth: tuple[Positive, Positive] = (2.0, 9.0)

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips, count = batch.clips, 2 * batch.clips.count
        # The ends are made as clips of their own: first all the starts, and then all the finishes.
        moving = _FASTEST + random.uniform([count]) ** 2 * max(self.frames - _FASTEST, 0)
        resting = random.uniform([count]) ** 3 * self.rest
        ends = Timeline(tf.where(random.chance([count], 0.9), tf.cast(moving + resting, tf.int32), 0))
        frames_away = tf.where(ends.owner < clips.count, ends.per_frame(ends.length) - ends.time, ends.time + 1)
        progress = (tf.cast(frames_away, tf.float32) / ends.per_frame(moving))[:, None, None]

        held = Clips(ends.length, tf.gather(clips.frames, ends.per_frame(_outer_rows_with_a_hand(clips))))
        size = hand_size(clips)
        lowered = self._lower(held, progress, tf.tile(size, [2, 1, 1]), _shapes_in(clips, size), random)
        pieces = Clips(tf.concat([clips.length, ends.length], 0), tf.concat([clips.frames, lowered], 0))
        order = tf.range(clips.count)[:, None] + clips.count * tf.constant([1, 0, 2])
        return Clips(tf.reduce_sum(tf.gather(pieces.length, order), 1), pieces.take(tf.reshape(order, [-1])).frames)

    def _lower(
        self, held: Clips, progress: tf.Tensor, size: tf.Tensor, letters: tf.Tensor, random: Random
    ) -> tf.Tensor:
        def draw(low: float, high: float) -> tf.Tensor:
            return held.per_frame(random.uniform([held.count, 1, 1], low, high))

        delay = draw(-0.5, 0.15)
        fallen = _ease((progress - delay) / (1 - delay))
        # Some hands change shape and turn at once, and some only on the way down.
        relaxed = _ease(progress / draw(0.05, 1.0) ** 2) * tf.minimum(draw(0.2, 4), 1)
        turned = _ease(progress / draw(0.5, 1.2) + tf.nn.relu(draw(-0.4, 0.5)))
        is_lost = tf.where(fallen > draw(0.3, 1.7), math.nan, 0.0)
        depth, sideways = draw(*self.depth), draw(-0.4, 0.6)
        # Some trackers give no z.
        scale = held.per_frame(size) * draw(0.7, 1.2) * (_X + _Y + _Z * tf.clip_by_value(draw(-0.5, 2), 0, 1))

        face, left, pose, right = split_parts(held)
        hands = []
        for points, inward, follows in zip((left, right), _INWARD, _FOLLOWS, strict=True):
            wrist = points[:, :1]
            shape = points - wrist
            # In passing, a hand takes shapes that are loose, or that would be letters if they were held.
            letter, loose = (_choose(shapes, held.count, random) for shapes in (letters, _LOOSE_HANDS))
            passing = tf.where(random.chance([held.count, 1, 1], 0.3), letter, loose)
            shape += (held.per_frame(passing) * (inward, 1, 1) * scale - shape) * relaxed
            rotation = _rotation(held.per_frame(_hanging_turn(random, held.count, inward)) * turned)
            fall = (_Y + _X * inward * sideways) * depth * fallen * held.per_frame(size)
            hands.append(wrist + fall + multiply(shape, rotation) + is_lost)
            pose += fall * follows * is_present(wrist)
        return tf.concat([face, hands[0], pose, hands[1]], 1)


@dataclass(frozen=True)
class RestingHand(ClipAugmentation):
    """Where the hand that is seen less is missing, show it resting beside and below the other."""

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        face, left, pose, right = split_parts(clips)
        size = hand_size(clips)
        seen = [clips.sum(is_present(points[:, :1])) for points in (left, right)]
        is_lost = random.uniform([tf.size(clips.owner), 1, 1]) < clips.per_frame(random.symmetric(tf.shape(size), 0.4))
        hands = []
        for side, (points, other) in enumerate(((left, right), (right, left))):
            inward = _INWARD[side]
            shape = multiply(
                _choose(_LOOSE_HANDS, clips.count, random) * (inward, 1, 1),
                _rotation(_hanging_turn(random, clips.count, inward)),
            )
            away = -inward * random.uniform(tf.shape(size), 2, 8) * _X + random.uniform(tf.shape(size), 0, 10) * _Y
            place = tf.math.divide_no_nan(clips.sum(fill_missing(other[:, :1])), seen[1 - side])
            resting = tf.where(seen[side] < seen[1 - side], place + (shape + away) * size, math.nan)
            hands.append(fill_missing(points, clips.per_frame(resting) + tf.where(is_lost, math.nan, 0.0)))
        return clips.with_frames(tf.concat([face, hands[0], pose, hands[1]], 1))


@dataclass(frozen=True)
class Tremor(ClipAugmentation):
    """Keep the hands from ever being perfectly still. The amounts are the largest, in hand sizes.

    Args:
        sway: How far a whole hand drifts to and fro.
        wobble: How far each point drifts by itself, so that a held shape slowly changes.
        jitter: How far each point jumps from frame to frame.
    """

    sway: NonNegativeFloat = 0.5
    wobble: NonNegativeFloat = 0.12
    jitter: NonNegativeFloat = 0.04

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        face, left, pose, right = split_parts(clips)
        size, time = hand_size(clips), tf.cast(clips.time, tf.float32)[:, None, None]

        def drift(points: int, limit: float) -> tf.Tensor:
            shape = [clips.count, points, 3]
            rate, phase = random.uniform(shape, 0.02, 0.25), random.symmetric(shape, math.pi)
            reach = size * random.uniform(shape) * random.uniform(tf.shape(size), 0, limit)
            return clips.per_frame(reach) * tf.sin(time * clips.per_frame(rate) + clips.per_frame(phase))

        def shaken(points: tf.Tensor) -> tf.Tensor:
            jitter = clips.per_frame(size * random.uniform(tf.shape(size), 0, self.jitter))
            drifts = drift(1, self.sway) * (_X + _Y) + drift(points.shape[1], self.wobble)
            return points + drifts + random.symmetric(tf.shape(points), 1.0) * jitter

        return clips.with_frames(tf.concat([face, shaken(left), pose, shaken(right)], 1))


def _outer_rows_with_a_hand(clips: Clips) -> tf.Tensor:
    """Each clip's first row that shows a hand, and then each clip's last. Any row, for a clip that shows none."""
    _, left, _, right = split_parts(clips)
    is_seen = is_present(left)[:, 0, 0] + is_present(right)[:, 0, 0] > 0
    first = tf.where(is_seen, clips.time, clips.per_frame(clips.length - 1))
    last = tf.where(is_seen, clips.time, 0)
    outer = tf.math.unsorted_segment_min(first, clips.owner, clips.count)
    outer = [outer, tf.math.unsorted_segment_max(last, clips.owner, clips.count)]
    return tf.concat([clips.start + time for time in outer], 0)


def _shapes_in(clips: Clips, size: tf.Tensor) -> tf.Tensor:
    """The whole hands of all frames as right hands of size 1 about their wrists, and one more in case there is none."""
    _, left, _, right = split_parts(clips)
    scale = clips.per_frame(size)
    shapes = tf.concat([(left - left[:, :1]) / scale * (-1, 1, 1), (right - right[:, :1]) / scale, _LOOSE_HANDS[:1]], 0)
    return tf.boolean_mask(shapes, tf.math.is_finite(tf.reduce_sum(shapes, [1, 2])))


def _choose(shapes: tf.Tensor, count: tf.Tensor, random: Random) -> tf.Tensor:
    return tf.gather(shapes, tf.random.stateless_uniform([count], random.next_seed(), 0, tf.shape(shapes)[0], tf.int32))


def _hanging_turn(random: Random, count: tf.Tensor, inward: float) -> tf.Tensor:
    """[count, 1, 3]: an axis times an angle. The fingers mostly swing inward and on down, and tip any way."""
    tip = random.symmetric([count, 1, 3], 1.3) * (_X + _Y)
    return tip + inward * random.uniform([count, 1, 1], -0.6, math.pi) * _Z


def _rotation(turn: tf.Tensor) -> tf.Tensor:
    """The matrices [n, 3, 3] of axes times angles [n, 1, 3], by Rodrigues' formula."""
    angle = tf.norm(turn, axis=-1, keepdims=True)
    cross = tf.reshape(tf.math.divide_no_nan(turn, angle)[:, 0] @ _CROSS.reshape(3, 9), [-1, 3, 3])
    return tf.eye(3) + tf.sin(angle) * cross + (1 - tf.cos(angle)) * multiply(cross, cross)


def _ease(progress: tf.Tensor) -> tf.Tensor:
    """From 0 to 1, slowly at both ends."""
    return (1 - tf.cos(math.pi * tf.clip_by_value(progress, 0, 1))) / 2
