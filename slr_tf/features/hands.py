"""Each hand in its own frame, for the default fingerspelling recipe."""

import keras
import tensorflow as tf

from slr_tf.features.geometry import TINY, Masked, change_since, flatten, mask_missing, split
from slr_tf.features.preprocessor import Preprocessor
from slr_tf.landmarks import ELBOWS, LEFT_HAND, MIRROR, OUTER_LIPS, RIGHT_HAND, SHOULDERS
from slr_tf.records import Clips

_PARTS = (RIGHT_HAND, LEFT_HAND, OUTER_LIPS, SHOULDERS + ELBOWS)
_POINTS = tuple(point for part in _PARTS for point in part)


@keras.saving.register_keras_serializable("slr_tf")
class HandFeatures(Preprocessor):
    """[clips, frames, 363], the same wherever the signer stands, however large, and whichever hand leads.

    A clip whose left hand is seen more is mirrored. Each hand (xyz) and the lips (xy) are taken about their own centre
    and size in each frame. The paths of those centres, the shoulders and the elbows are taken about their means over
    the clip, in units of the leading hand's size. Then come the motion of all that, and which parts were seen.
    """

    def extract(self, clips: Clips) -> tuple[tf.Tensor, tf.Tensor]:
        lead, other, lips, arms = split(_right_handed(clips), [len(part) for part in _PARTS])
        parts = [_in_own_frame(part) for part in (lead, other, Masked(lips.values[..., :2], lips.present))]
        shapes, centres, sizes = zip(*parts, strict=True)

        seen = tf.concat([centre.present for centre in centres], 1)
        places = tf.concat([points.values[..., :2] for points in (*centres, arms)], 1)
        present = tf.concat([seen, arms.present], 1)
        mean = clips.sum(places) / tf.maximum(clips.sum(present), 1.0)
        per_hand_size = clips.sum(centres[0].present) / (clips.sum(sizes[0]) + TINY**0.5)
        paths = Masked((places - clips.per_frame(mean)) * clips.per_frame(per_hand_size) * present, present)

        blocks = [
            flatten(values) for points in (*shapes, paths) for values in (points.values, change_since(points, clips, 1))
        ]
        return clips.pad(tf.concat([*blocks, flatten(seen)], -1)), clips.length


def _right_handed(clips: Clips) -> Masked:
    points = mask_missing(clips.select(_POINTS))
    right, left, _ = tf.split(points.present, [len(RIGHT_HAND), len(LEFT_HAND), -1], 1)
    flips = clips.per_frame(tf.clip_by_value(clips.sum(tf.reduce_sum(left - right, 1, keepdims=True)), 0.0, 1.0))
    partners = [_POINTS.index(MIRROR[point]) for point in _POINTS]
    return Masked(
        points.values * (1 - flips) + tf.gather(points.values, partners, axis=1) * (flips * (-1.0, 1.0, 1.0)),
        points.present * (1 - flips) + tf.gather(points.present, partners, axis=1) * flips,
    )


def _in_own_frame(part: Masked) -> tuple[Masked, Masked, tf.Tensor]:
    """The part about its centre with a mean square radius of 1, that centre, and the radius [frames, 1, 1]."""
    count = tf.reduce_sum(part.present, 1, keepdims=True)
    share = 1 / tf.maximum(count, 1.0)
    centre = tf.reduce_sum(part.values, 1, keepdims=True) * share
    offsets = (part.values - centre) * part.present
    square = tf.reduce_sum(offsets * offsets, [1, 2], keepdims=True) * share
    shape = Masked(offsets * tf.math.rsqrt(square + TINY), part.present)
    return shape, Masked(centre, tf.minimum(count, 1.0)), tf.sqrt(square)
