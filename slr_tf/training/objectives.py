"""Everything in which tasks differ inside TensorFlow: targets, loss, metrics and exported outputs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import keras
import tensorflow as tf

from slr_tf.batches import Clips
from slr_tf.batches.batch import NO_LABEL
from slr_tf.features.choosing_hands import sort_hands
from slr_tf.runtime.answer_graph import add_answers
from slr_tf.runtime.known_signs import KnownSigns
from slr_tf.tasks import Glosses, Phrases, Signs, Task
from slr_tf.tasks.sequences import PADDING_LOGIT
from slr_tf.tasks.task import Calibration
from slr_tf.training.ctc import CtcLoss, PhraseScore, greedy_path


@dataclass(frozen=True)
class Objective(ABC):
    task: Task

    @abstractmethod
    def targets(self, labels: tf.Tensor) -> tf.Tensor:
        """What the loss takes, from a batch's labels."""

    @abstractmethod
    def loss(self, label_smoothing: float, xla: bool) -> keras.losses.Loss: ...

    @abstractmethod
    def metrics(self, xla: bool) -> list[keras.metrics.Metric]: ...

    @abstractmethod
    def outputs(self, logits: tf.Tensor, clip: tf.Tensor, count: tf.Tensor) -> dict[str, tf.Tensor]:
        """An exported model's named outputs, from the logits [1, ...] of a clip. Its `count` of frames may be 0."""

    def padded(self, outputs: dict[str, tf.Tensor], steps: int) -> dict[str, tf.Tensor]:
        """The outputs in fixed shapes, for a network that gives at most `steps` frames of logits."""
        return outputs

    def finish(self, content: bytes, calibration: Calibration, known: KnownSigns | None) -> bytes:
        """A converted model, with the outputs that can only be added once it has been calibrated."""
        return content


class ClassObjective(Objective):
    """One label per clip, learned with cross-entropy."""

    def targets(self, labels: tf.Tensor) -> tf.Tensor:
        count = self.task.num_classes
        # A clip that is no sign has no label, and should make all signs equally probable.
        return tf.where(labels[:, :1] == NO_LABEL, 1 / count, tf.one_hot(labels[:, 0], count))

    def loss(self, label_smoothing: float, xla: bool) -> keras.losses.Loss:
        return keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=label_smoothing)

    def metrics(self, xla: bool) -> list[keras.metrics.Metric]:
        return [keras.metrics.CategoricalAccuracy(self.task.metric)]

    def outputs(self, logits: tf.Tensor, clip: tf.Tensor, count: tf.Tensor) -> dict[str, tf.Tensor]:
        own_hands = sort_hands(Clips(tf.shape(clip)[:1], clip)).own
        frames = tf.reduce_sum(tf.reduce_max(own_hands, 1), 0)
        # All are floats, because LiteRT.js has no boolean tensors.
        scores = tf.reshape(logits, [self.task.num_classes])
        return {"outputs": scores, "hand_seen": tf.minimum(frames, 1.0), "hand_frames": frames}

    def finish(self, content: bytes, calibration: Calibration, known: KnownSigns | None) -> bytes:
        return add_answers(content, calibration, known)


class CtcObjective(Objective):
    """A sequence of labels per clip, learned with CTC."""

    def targets(self, labels: tf.Tensor) -> tf.Tensor:
        return labels

    def loss(self, label_smoothing: float, xla: bool) -> keras.losses.Loss:
        return CtcLoss(dense=xla)

    def metrics(self, xla: bool) -> list[keras.metrics.Metric]:
        # XLA has no edit distance. `train` scores the validation clips outside the step either way.
        return [] if xla else [PhraseScore(len(self.task.labels))]

    def outputs(self, logits: tf.Tensor, clip: tf.Tensor, count: tf.Tensor) -> dict[str, tf.Tensor]:
        best, is_spelled = greedy_path(logits, len(self.task.labels))
        characters = tf.boolean_mask(best[0], is_spelled[0] & (count > 0))
        return {"outputs": tf.one_hot(characters, len(self.task.labels)), "logits": tf.squeeze(logits, 0)}

    def padded(self, outputs: dict[str, tf.Tensor], steps: int) -> dict[str, tf.Tensor]:
        def pad(rows: tf.Tensor, filler: float) -> tf.Tensor:
            longer = tf.pad(rows, [[0, steps - tf.shape(rows)[0]], [0, 0]], constant_values=filler)
            return tf.reshape(longer, [steps, rows.shape[1]])

        return {"outputs": pad(outputs["outputs"], 0.0), "logits": pad(outputs["logits"], PADDING_LOGIT)}


OBJECTIVES: dict[str, type[Objective]] = {
    Signs.name: ClassObjective,
    Phrases.name: CtcObjective,
    Glosses.name: CtcObjective,
}


def objective_for(task: Task) -> Objective:
    return OBJECTIVES[task.name](task)
