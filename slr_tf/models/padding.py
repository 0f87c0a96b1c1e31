"""How a fingerspelling network keeps its padding from spelling anything."""

import tensorflow as tf
from keras import ops

from slr_tf.layers.padding import Padding
from slr_tf.tasks.sequences import PADDING_LOGIT


def blank_padding(logits: tf.Tensor, padding: Padding) -> tf.Tensor:
    """Unpack logits to [batch, time, classes], and make every frame of padding a certain blank.

    Args:
        logits: Packed logits, with the blank last.
        padding: The `Padding` that packed the frames.
    """
    if padding.valid is None:
        return logits
    blank = [PADDING_LOGIT] * (logits.shape[-1] - 1) + [0.0]
    return padding.unpack(logits) + ops.cast(~padding.valid, logits.dtype)[..., None] * blank
