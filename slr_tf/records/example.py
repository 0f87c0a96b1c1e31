"""One clip as a tf.train.Example, and back."""

import tensorflow as tf

from slr_tf.batches.batch import NO_LABEL, Clips
from slr_tf.core.landmarks import Clip


def serialize(number: int, clip: Clip, label: list[int]) -> bytes:
    example = tf.train.Example()
    fields = example.features.feature
    fields["number"].int64_list.value.append(number)
    fields["frames"].int64_list.value.append(len(clip))
    fields["label"].int64_list.value.extend(label)
    # Packed floats are encoded exactly as one string of bytes is, which spares a Python float for each.
    packed = tf.train.BytesList(value=[clip.astype("<f4", copy=False).tobytes()])
    fields["landmarks"].float_list.MergeFromString(packed.SerializeToString())
    return example.SerializeToString()


def parse_integer(serialized: tf.Tensor, name: str) -> tf.Tensor:
    """The "number" or the "frames" of each of a batch of examples."""
    return tf.io.parse_example(serialized, {name: tf.io.FixedLenFeature([], tf.int64)})[name]


def parse_labels(serialized: tf.Tensor) -> tf.Tensor:
    """[examples, longest], padded with NO_LABEL."""
    feature = tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True, default_value=NO_LABEL)
    return tf.cast(tf.io.parse_example(serialized, {"label": feature})["label"], tf.int32)


def parse_clips(serialized: tf.Tensor, num_points: int) -> Clips:
    feature = tf.io.RaggedFeature(tf.float32, row_splits_dtype=tf.int32)
    values = tf.io.parse_example(serialized, {"landmarks": feature})["landmarks"]
    return Clips(values.row_lengths() // (3 * num_points), tf.reshape(values.flat_values, [-1, num_points, 3]))
