"""Taking frames apart into lips (or face), hands and pose, and measuring those."""

import tensorflow as tf

from slr_tf.batches import Clips
from slr_tf.batches.batch import fill_missing
from slr_tf.core.landmarks import MODEL_PARTS, MODEL_POINTS, PARTS


def split_parts(clips: Clips) -> list[tf.Tensor]:
    """Lips or face, left hand, pose and right hand, each [frames, points, 3]. Concatenating them undoes this."""
    layout = MODEL_PARTS if clips.points == MODEL_POINTS else PARTS
    return tf.split(clips.frames, [len(points) for points in layout.values()], axis=1)


def frame_centre(part: tf.Tensor) -> tf.Tensor:
    """The mean of the points that are present in each frame: [frames, 1, 3], 0 where none is."""
    present = tf.reduce_sum(is_present(part), 1, keepdims=True)
    return tf.math.divide_no_nan(tf.reduce_sum(fill_missing(part), 1, keepdims=True), present)


def hand_size(clips: Clips) -> tf.Tensor:
    """[clips, 1, 1]: the root mean square distance of a hand's points from its centre. 0 for a clip with no hand."""
    _, left, _, right = split_parts(clips)
    offsets = tf.concat([hand - frame_centre(hand) for hand in (left, right)], 1)[..., :2]
    squares = clips.total(fill_missing(offsets) ** 2)
    count = clips.total(is_present(offsets))
    return tf.sqrt(tf.math.divide_no_nan(squares, count))


def is_present(part: tf.Tensor) -> tf.Tensor:
    """[frames, points, 1]: 1 for a point that was detected, else 0."""
    return tf.cast(~tf.math.is_nan(part[..., :1]), part.dtype)


def multiply(points: tf.Tensor, matrices: tf.Tensor) -> tf.Tensor:
    """Each frame's points [frames, points, 3] times its matrix [frames, 3, 3]."""
    # oneDNN takes over `@` and compiles a kernel for every new number of frames. It leaves this version alone.
    return tf.raw_ops.BatchMatMulV3(x=points, y=matrices, Tout=points.dtype)


def about_centre(part: tf.Tensor, matrices: tf.Tensor) -> tf.Tensor:
    """As `multiply`, keeping the part's centre in each frame where it is."""
    centre = frame_centre(part)
    return multiply(part - centre, matrices) + centre
