"""Hand shapes and paths, normalised by hand size, for the default fingerspelling recipe."""

import keras
import tensorflow as tf

from slr_tf.batches import Clips
from slr_tf.core.landmarks import ELBOWS, LEFT_HAND, MIRROR, OUTER_LIPS, RIGHT_HAND, SHOULDERS
from slr_tf.features.choosing_hands import left_leads, sort_hands
from slr_tf.features.geometry import TINY, Masked, change_since, clip_mean, flatten, mask_missing, split, step
from slr_tf.features.preprocessor import Preprocessor

_PARTS = (RIGHT_HAND, LEFT_HAND, OUTER_LIPS, SHOULDERS + ELBOWS)
_POINTS = tuple(point for part in _PARTS for point in part)
# The share of the frames that must show both hands, before movement decides which one leads.
_SEEN_TOGETHER = 0.2
# A hand far from the pose's wrists counts for this much in that choice. Not 0, as the pose may be wrong.
_BYSTANDER_WEIGHT = 0.2
# In hand sizes. A wrist this far below the height of spelling is lowered.
_LOWERED = 1.8
# The height of spelling is the wrist's mean height, leaving out the frames that are this far below it.
_BELOW_MEAN = 0.75


@keras.saving.register_keras_serializable("slr_tf")
class HandFeatures(Preprocessor):
    """[clips, frames, 363], the same wherever the signer stands, however large, and whichever hand leads.

    A clip that is spelled with the left hand is mirrored. `BLOCKS` names the columns, which run point by point:

    - A shape is a hand (xyz) or the lips (xy) about its own centre, with a root mean square radius of 1.
    - The paths (xy) are those of these three centres, the shoulders and the elbows, in sizes of the leading hand. Each
      is measured from its mean over the clip.
    - A change is since the frame before. Whatever involves a missing point is 0.

    Where the leading hand is lowered, it counts as missing, because it spells nothing there.
    """

    BLOCKS = (
        *(("lead_shape", 63), ("lead_shape_change", 63), ("other_shape", 63), ("other_shape_change", 63)),
        *(("lips_shape", 40), ("lips_shape_change", 40), ("paths", 14), ("paths_change", 14), ("parts_seen", 3)),
    )

    def extract(self, clips: Clips) -> tuple[tf.Tensor, tf.Tensor]:
        lead, other, lips, arms = split(_right_handed(clips), [len(part) for part in _PARTS])
        lead = _while_raised(lead, clips)
        parts = [_in_own_frame(part) for part in (lead, other, Masked(lips.values[..., :2], lips.present))]
        shapes, centres, sizes = zip(*parts, strict=True)

        seen = tf.concat([centre.present for centre in centres], 1)
        places = tf.concat([points.values[..., :2] for points in (*centres, arms)], 1)
        present = tf.concat([seen, arms.present], 1)
        hand_size = clip_mean(sizes[0], centres[0].present, clips)
        per_hand_size = step(hand_size) / (hand_size + TINY)
        paths = Masked((places - clip_mean(places, present, clips)) * per_hand_size * present, present)

        blocks = [
            flatten(values) for points in (*shapes, paths) for values in (points.values, change_since(points, clips, 1))
        ]
        return clips.pad(tf.concat([*blocks, flatten(seen)], -1)), clips.length


def _right_handed(clips: Clips) -> Masked:
    points = mask_missing(clips.select_placed(_POINTS))
    right, left, _ = split(points, [len(RIGHT_HAND), len(LEFT_HAND), len(_POINTS) - 2 * len(LEFT_HAND)])
    weights = tf.split(1 - (1 - _BYSTANDER_WEIGHT) * sort_hands(clips).bystanders, 2, 1)
    # Spelling moves the fingers, so a hand that only drifts about must not count as moving.
    shapes = [
        Masked((hand.values - hand.values[:, :1] * hand.present) * hand.present[:, :1], hand.present)
        for hand in (left, right)
    ]
    flips = clips.per_frame(left_leads(shapes[0], shapes[1], clips, _SEEN_TOGETHER, weights))
    partners = [_POINTS.index(MIRROR[point]) for point in _POINTS]
    return Masked(
        points.values * (1 - flips) + tf.gather(points.values, partners, axis=1) * (flips * (-1.0, 1.0, 1.0)),
        points.present * (1 - flips) + tf.gather(points.present, partners, axis=1) * flips,
    )


def _while_raised(hand: Masked, clips: Clips) -> Masked:
    y, is_whole = hand.values[..., 1:2], tf.reduce_min(hand.present, 1, keepdims=True)
    # From y alone, so that the aspect ratio plays no part.
    size = tf.sqrt(2 * clip_mean(tf.math.reduce_variance(y, 1, keepdims=True), is_whole, clips))
    wrist_y, counted = y[:, :1], is_whole
    # The first round leaves out the rests, and the second the way up and down.
    for _ in range(2):
        counted = is_whole * step(clip_mean(wrist_y, counted, clips) + _BELOW_MEAN * size - wrist_y)
    is_raised = 1 - is_whole * step(wrist_y - clip_mean(wrist_y, counted, clips) - _LOWERED * size)
    return Masked(hand.values * is_raised, hand.present * is_raised)


def _in_own_frame(part: Masked) -> tuple[Masked, Masked, tf.Tensor]:
    """The part about its centre with a mean square radius of 1, that centre, and the radius [frames, 1, 1]."""
    count = tf.reduce_sum(part.present, 1, keepdims=True)
    share = 1 / tf.maximum(count, 1.0)
    centre = tf.reduce_sum(part.values, 1, keepdims=True) * share
    offsets = (part.values - centre) * part.present
    square = tf.reduce_sum(offsets * offsets, [1, 2], keepdims=True) * share
    shape = Masked(offsets * tf.math.rsqrt(square + TINY), part.present)
    return shape, Masked(centre, tf.minimum(count, 1.0)), tf.sqrt(square)
