"""A data set's labels, in the order of its label map."""

import json
from collections.abc import Iterable
from pathlib import Path

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.text import find_twins
from slr_tf.tasks import Task

MAX_CLASSES = 20_000


def read_label_map(folder: Path, kind: type[Task]) -> tuple[str, ...]:
    """The labels in the order of the folder's map. Nothing if it has no map."""
    if not (path := folder / kind.label_map).exists():
        return ()
    with blaming(path, ValueError):
        indices = json.loads(path.read_bytes())
        numbered = isinstance(indices, dict) and all(type(index) is int for index in indices.values())
        if not numbered or sorted(indices.values()) != list(range(len(indices))):
            raise InputError('expected {"label": index, ...} with each index from 0 upwards used once')
        labels = sorted(indices, key=indices.get)
        if long := [label for label in labels if len(kind.units(label)) != 1]:
            raise InputError(f"{long[0]!r} is not a single {kind.unit}")
        if twins := find_twins(labels, kind.spell):
            raise InputError(f"{twins[0]!a} and {twins[1]!a} are one label, spelled in two ways; remove one")
    return tuple(labels if kind.keeps_spaces else map(kind.spell, labels))


def task_for(kind: type[Task], texts: Iterable[str], mapped: tuple[str, ...], folder: Path) -> Task:
    """The task with the labels of the map, or else with those in the clips' `texts`, sorted."""
    used = {label for text in set(texts) for label in kind.units(text)}
    task = kind(mapped or tuple(sorted(used)))
    task.check_labels(used, folder, has_map=bool(mapped))
    if len(task.labels) > MAX_CLASSES:
        raise InputError(f"{folder}: {len(task.labels):,} labels are past the limit of {MAX_CLASSES:,}")
    return task
