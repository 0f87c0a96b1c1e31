"""Learning from earlier runs: from their answers, and from their weights."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from slr_tf.batches import Clips
from slr_tf.core.errors import InputError
from slr_tf.models import LandmarkModel
from slr_tf.runs.ensemble import Member, choose_weighting, ensemble_logits
from slr_tf.tasks import Task


class Teacher:
    """The softened probabilities of one run, or of an ensemble, for the augmented clips that a student sees."""

    def __init__(self, runs: Sequence[str], task: Task, temperature: float) -> None:
        # It runs inside tf.data, which lives on the host.
        with tf.device("CPU:0"):
            members = [Member.of(run) for run in runs]
            self._weights = choose_weighting(members).weights
        if members[0].model.task != task:
            raise InputError(f"{runs[0]}: a teacher must have the labels of the records, in the same order")
        self._models, self._temperature = [member.model for member in members], temperature

    def __call__(self, clips: Clips) -> tf.Tensor:
        return tf.nn.softmax(
            ensemble_logits(self._models, self._weights, clips.frames, clips.length) / self._temperature
        )


def copy_weights(source: LandmarkModel, target: LandmarkModel) -> int:
    """Copy the weights that have the same name and shape in both networks, and count those outside the classifier.

    A shallower network thus takes the first layers of a deeper one. A classifier is copied only for the same labels.
    """
    available, copied = _by_name(source.network), 0
    for name, weight in _by_name(target.network).items():
        is_transferable = source.task == target.task or "classifier" not in name
        if is_transferable and name in available and available[name].shape == weight.shape:
            weight.assign(available[name].numpy())
            copied += "classifier" not in name
    return copied


def _by_name(network: keras.layers.Layer) -> dict[str, keras.Variable]:
    return {weight.path.split(f"{network.name}/")[-1]: weight for weight in network.weights}
