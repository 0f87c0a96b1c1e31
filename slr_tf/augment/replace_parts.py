"""Swapping in a hand, the lips or the pose from another clip of the same sign."""

import tensorflow as tf
from pydantic.dataclasses import dataclass

from slr_tf.augment.augmentation import ClipAugmentation, Random
from slr_tf.augment.parts import frame_centre, split_parts
from slr_tf.batches import Batch, Clips
from slr_tf.batches.batch import fill_missing
from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import PARTS


@dataclass(frozen=True)
class ReplaceParts(ClipAugmentation):
    """Replace one or two parts (lips, a hand, the pose) with those of another clip of the same sign.

    The new part is fitted to the clip's length, and to the old part's path and size. Where either clip lacks a point,
    the clip keeps what it had.

    Args:
        probability: Each clip's chance of being changed.
    """

    needs_donors = True

    def transform(self, batch: Batch, random: Random) -> Clips:
        clips = batch.clips
        if batch.donors is None:
            raise InputError("ReplaceParts needs a batch with donors")
        draws = random.uniform([clips.count, len(PARTS)])
        rank = tf.argsort(tf.argsort(draws))
        is_replaced = rank <= tf.cast(random.chance([clips.count, 1], 0.5), tf.int32)
        donors = split_parts(batch.donors(tf.range(clips.count)).resized(clips.length))
        parts = [
            tf.compat.v1.where(tf.gather(is_replaced[:, index], clips.owner), _fit(donor, own, clips), own)
            for index, (own, donor) in enumerate(zip(split_parts(clips), donors, strict=True))
        ]
        return clips.with_frames(tf.concat(parts, 1))


def _fit(donor: tf.Tensor, own: tf.Tensor, clips: Clips) -> tf.Tensor:
    # Adding 0 times the other spreads its NaN, so that both are measured on the points that they share.
    donor, target = donor + 0 * own, own + 0 * donor
    shape, centre = donor - frame_centre(donor), frame_centre(target)
    old_spread, new_spread = (clips.total(fill_missing(each[..., :2]) ** 2) for each in (target - centre, shape))
    scale = tf.sqrt(tf.math.divide_no_nan(old_spread, new_spread))
    return fill_missing(shape * clips.per_frame(scale) + centre, own)
