"""One clip as a tf.train.Example, and back."""

import tensorflow as tf

from slr_tf.landmarks import Clip

NO_LABEL = -1


def serialize(number: int, clip: Clip, label: list[int]) -> bytes:
    example = tf.train.Example()
    fields = example.features.feature
    fields["number"].int64_list.value.append(number)
    fields["frames"].int64_list.value.append(len(clip))
    fields["label"].int64_list.value.extend(label)
    fields["landmarks"].bytes_list.value.append(clip.astype("<f4", copy=False).tobytes())
    return example.SerializeToString()


def parse_number(serialized: tf.Tensor) -> tf.Tensor:
    return tf.io.parse_example(serialized, {"number": tf.io.FixedLenFeature([], tf.int64)})["number"]


def parse(serialized: tf.Tensor) -> dict[str, tf.Tensor]:
    """A batch of examples. The landmarks stay bytes, and labels [batch, longest] are padded with NO_LABEL."""
    return tf.io.parse_example(
        serialized,
        {
            "frames": tf.io.FixedLenFeature([], tf.int64),
            "label": tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True, default_value=NO_LABEL),
            "landmarks": tf.io.FixedLenFeature([], tf.string),
        },
    )
