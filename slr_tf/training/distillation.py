"""Learning from earlier runs: from their answers, and from their weights."""

from collections.abc import Sequence

import tensorflow as tf

from slr_tf.batches import Clips
from slr_tf.core.errors import InputError
from slr_tf.models import LandmarkModel
from slr_tf.models.network import path_in
from slr_tf.runs.ensemble import Member, choose_weighting, ensemble_outputs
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
        logits, _ = ensemble_outputs(self._models, self._weights, clips.frames, clips.length)
        return tf.nn.softmax(logits / self._temperature)


def copy_weights(source: LandmarkModel, target: LandmarkModel) -> int:
    """Copy the weights that have the same path and shape in both networks, and count those of the backbone.

    A shallower network thus takes the first layers of a deeper one. Of the weights that depend on the labels, the
    columns of the labels that both have are copied.
    """
    available = {path_in(source.network, weight): weight for weight in source.network.weights}
    label_paths, copied = {weight.path for weight in target.label_weights()}, 0
    shared = [label for label in target.labels if label in source.task.indices]
    for weight in target.network.weights:
        match, is_backbone = available.get(path_in(target.network, weight)), weight.path not in label_paths
        if match is None:
            continue
        rest = weight.shape[:-1]
        if match.shape == weight.shape and (is_backbone or source.task == target.task):
            weight.assign(match.numpy())
            copied += is_backbone
        elif not is_backbone and (match.shape, weight.shape) == (
            (*rest, len(source.labels)),
            (*rest, len(target.labels)),
        ):
            old, new = ([model.task.indices[label] for label in shared] for model in (source, target))
            values = weight.numpy()
            values[..., new] = match.numpy()[..., old]
            weight.assign(values)
    return copied
