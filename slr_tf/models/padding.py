"""How a fingerspelling network keeps its padding from spelling anything."""

import tensorflow as tf
from keras import ops

from slr_tf.layers.padding import Padding
from slr_tf.tasks.sequences import PADDING_LOGIT


def blank_padding(logits: tf.Tensor, padding: Padding) -> tf.Tensor:
    """Packed logits as [batch, time, classes], in which the padding is certainly blank."""
    if padding.valid is None:
        return logits
    blank = [PADDING_LOGIT] * (logits.shape[-1] - 1) + [0.0]
    return padding.unpack(logits) + ops.cast(~padding.valid, logits.dtype)[..., None] * blank
