"""CTC's loss and greedy decoding in the graph. Labels are padded with -1, and the blank is the last class."""

from typing import Any

import keras
import tensorflow as tf

from slr_tf.batches.batch import NO_LABEL
from slr_tf.tasks.sequences import PADDING_LOGIT


@keras.saving.register_keras_serializable("slr_tf")
class CtcLoss(keras.losses.Loss):
    """Each phrase's negative log-likelihood; 0 for one that is empty or too long for its frames.

    `dense` avoids TensorFlow's CPU kernel, which is the faster but which XLA cannot compile.
    """

    def __init__(self, dense: bool = False, name: str = "ctc", **kwargs: Any) -> None:
        super().__init__(name=name, **kwargs)
        self.dense = dense

    def call(self, labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        labels = tf.pad(tf.cast(labels, tf.int32), [[0, 0], [0, 1]], constant_values=NO_LABEL)
        # Counted this way round, NaN logits are frames, and show as a NaN loss.
        frames = tf.shape(logits)[1] - _count(logits[..., 0] < PADDING_LOGIT / 2)
        is_character = labels != NO_LABEL
        repeats = _count(is_character[:, 1:] & (labels[:, 1:] == labels[:, :-1]))
        fits = is_character[:, 0] & (_count(is_character) + repeats <= frames)
        # The CPU kernel rejects an empty phrase, so a skipped one is cut to a single character.
        is_character = (is_character & fits[:, None]) | (tf.range(tf.shape(labels)[1]) == 0)
        labels = tf.maximum(labels, 0)
        if self.dense:
            losses = tf.nn.ctc_loss(labels, logits, _count(is_character), frames, False, blank_index=-1)
        else:
            # The kernel takes the logarithm of a softmax, which in float32 is infinite for a confident mistake.
            wide = tf.cast(logits, tf.float64)
            losses = tf.compat.v1.nn.ctc_loss(_sparse(labels, is_character), wide, frames, time_major=False)
            losses = tf.cast(losses, logits.dtype)
        return tf.where(fits, losses, 0.0)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"dense": self.dense}


@keras.saving.register_keras_serializable("slr_tf")
class PhraseScore(keras.metrics.Metric):
    """The competition's (N - D) / N after greedy decoding: N characters and D edits, each summed over all clips."""

    def __init__(self, num_characters: int, name: str = "score", **kwargs: Any) -> None:
        super().__init__(name=name, **kwargs)
        self.num_characters = num_characters
        self.edits = self.add_variable((), "zeros", name="edits")
        self.characters = self.add_variable((), "zeros", name="characters")

    def update_state(self, labels: tf.Tensor, logits: tf.Tensor, sample_weight: Any = None) -> None:
        labels = tf.cast(labels, tf.int32)
        spelled, truth = greedy_path(logits, self.num_characters), (labels, labels != NO_LABEL)
        self.edits.assign_add(tf.reduce_sum(tf.edit_distance(_sparse(*spelled), _sparse(*truth), normalize=False)))
        self.characters.assign_add(tf.reduce_sum(tf.cast(truth[1], tf.float32)))

    def result(self) -> tf.Tensor:
        return 1 - self.edits / tf.maximum(self.characters, 1.0)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"num_characters": self.num_characters}


def greedy_path(logits: tf.Tensor, num_characters: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Each frame's best class [batch, time], and whether the frame spells it: a character that is no repeat."""
    best = tf.argmax(logits, -1, tf.int32)
    previous = tf.pad(best, [[0, 0], [1, 0]], constant_values=NO_LABEL)[:, :-1]
    return best, (best != previous) & (best < num_characters)


def _count(flags: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(flags, tf.int32), -1)


def _sparse(values: tf.Tensor, kept: tf.Tensor) -> tf.SparseTensor:
    return tf.ragged.boolean_mask(values, kept).to_sparse()
