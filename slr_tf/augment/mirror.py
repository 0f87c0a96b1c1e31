"""Mirroring the signer, or only the hands."""

import math
from typing import Literal

import numpy as np
import tensorflow as tf
from pydantic.dataclasses import dataclass

from slr_tf.augment.augmentation import ClipAugmentation, Random
from slr_tf.augment.parts import frame_centre, split_parts
from slr_tf.batches import Batch, Clips
from slr_tf.batches.batch import fill_missing
from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import MIRROR, MODEL_POINTS, NOSE, UPPER_LIP


@dataclass(frozen=True)
class Flip(ClipAugmentation):
    """Mirror x, and swap the hands and all paired points.

    Args:
        probability: Each clip's chance of being changed.
        about: With "max", x becomes the clip's largest x minus x. With "face", each frame is mirrored about its upper
            lip, or else its nose, or else the middle of the image.
    """

    about: Literal["max", "face"] = "max"

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        if clips.points != MODEL_POINTS:
            raise InputError("Flip knows the partners of the hands, pose and lips, not of the whole face")
        if self.about == "max":
            rightmost = tf.reduce_max(fill_missing(clips.frames[..., :1], -math.inf), 1, keepdims=True)
            twice_axis = clips.per_frame(tf.math.unsorted_segment_max(rightmost, clips.owner, clips.count))
        else:
            twice_axis = 2 * fill_missing(clips.select([UPPER_LIP]), fill_missing(clips.select([NOSE]), 0.5))[..., :1]
        return clips.with_frames(_reflect(clips.select([MIRROR[point] for point in MODEL_POINTS]), twice_axis))


@dataclass(frozen=True)
class SwapHands(ClipAugmentation):
    """Swap the hands, mirroring each about its own mean x in each frame. The body stays.

    Args:
        probability: Each clip's chance of being changed.
    """

    def transform(self, batch: Batch, random: Random) -> Clips:
        face, left, pose, right = split_parts(batch.clips)
        left, right = (_reflect(hand, 2 * frame_centre(hand)[..., :1]) for hand in (right, left))
        return batch.clips.with_frames(tf.concat([face, left, pose, right], 1))


def _reflect(points: tf.Tensor, twice_axis: tf.Tensor) -> tf.Tensor:
    # On flat rows, because broadcasting along an axis of three is slow.
    is_x = np.tile(np.array([1, 0, 0], np.float32), (1, points.shape[1]))
    rows = tf.reshape(points, [-1, is_x.size]) * (1 - 2 * is_x) + tf.reshape(twice_axis, [-1, 1]) @ is_x
    return tf.reshape(rows, [-1, *points.shape[1:]])
