"""Class weights that rise for poorly predicted and for look-alike signs."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix

from slr_tf.core.errors import InputError, blaming
from slr_tf.recipes import Recipe
from slr_tf.runs.run import Run
from slr_tf.tasks import Task

_POOR_SPAN, _SIMILAR_SPAN = 0.6, 1.4


def class_weights_for(recipe: Recipe, task: Task) -> NDArray[np.float32] | None:
    """The weights that a recipe asks for, if any."""
    if not (recipe.class_weights_from or recipe.similar_signs):
        return None
    run = recipe.class_weights_from
    confusion = _validation_confusion(Run(run), task) if run else np.eye(task.num_classes, dtype=int)
    groups = _read_groups(recipe.similar_signs, task) if recipe.similar_signs else []
    return class_weights(confusion, groups, recipe.poor_power, recipe.similar_power)


def class_weights(
    confusion: NDArray[np.integer], groups: Sequence[Sequence[int]], poor_power: float, similar_power: float
) -> NDArray[np.float32]:
    """poor ** poor_power + similar ** similar_power for each class, scaled to a mean of 1.

    `confusion[i, j]` counts clips of class i taken for class j. `poor` runs from 1 to 1.6 with the class's share of
    errors. `similar` runs from 1 to 2.4 with its largest confusion with any one class, in both directions, and is
    2.4 in one of the `groups`.
    """
    mistaken = confusion / np.maximum(confusion.sum(1, keepdims=True), 1)
    np.fill_diagonal(mistaken, 0)
    poor, similar = (values / (values.max() or 1) for values in (mistaken.sum(1), (mistaken + mistaken.T).max(1)))
    similar[[index for group in groups for index in group]] = 1
    weights = (1 + _POOR_SPAN * poor) ** poor_power + (1 + _SIMILAR_SPAN * similar) ** similar_power
    return (weights / weights.mean()).astype(np.float32)


def _validation_confusion(run: Run, task: Task) -> NDArray[np.integer]:
    if run.model.task != task:
        raise InputError(f"{run.path}: class weights must come from a run with the labels of the records")
    examples = run.data_summary.logits.values()
    if not examples:
        raise InputError(f"{run.path}: it has no validation clips to derive class weights from")
    truths, guesses = [task.indices[each.truth] for each in examples], [each.values.argmax() for each in examples]
    return confusion_matrix(truths, guesses, labels=range(task.num_classes))


def _read_groups(path: str, task: Task) -> list[list[int]]:
    with blaming(path, ValueError):
        groups = json.loads(Path(path).read_bytes())
        if not isinstance(groups, list) or not all(isinstance(group, list) for group in groups):
            raise InputError('expected groups of signs, such as [["kitty", "cat"], ["nap", "sleep"]]')
        if unknown := [sign for group in groups for sign in group if sign not in task.labels]:
            raise InputError(f"the records have no sign {unknown[0]!r}")
    return [[task.indices[sign] for sign in group] for group in groups]
