"""Which clips and labels go into the records, and in which split."""

from dataclasses import dataclass, replace

import pandas as pd

from slr_tf.core.errors import InputError
from slr_tf.datasets.index import Index
from slr_tf.datasets.validation import assign_splits
from slr_tf.tasks import Task


@dataclass(frozen=True)
class Plan:
    index: Index  # with a split for each clip, and the labels that the model will have
    split_origin: str
    untrained: list[str]  # signs with no training clip
    left_out: list[str]


def plan_records(index: Index, earlier: pd.DataFrame | None) -> Plan:
    """`earlier` is the table of the records that are being replaced, if their validation clips should be kept."""
    task = index.task
    split, origin = assign_splits(index.table, not task.per_frame, earlier)
    index = replace(index, table=(table := index.table.assign(split=split).rename_axis("number")))
    # Records with no training clip at all are for `evaluate`.
    if not (trained := trained_classes(task, table)):
        return Plan(index, origin, [], [])
    if len(trained) == 1:
        cause = f"only the {task.unit} {trained.pop()!r} has clips to train on"
        raise InputError(f"{cause}; a model needs two {task.unit}s or more")
    untrained = [label for label in task.labels if label not in trained]
    if index.has_map:  # which promises each label its place among the model's scores
        return Plan(index, origin, untrained, [])
    task = replace(task, labels=tuple(label for label in task.labels if label in trained))
    unusable = table[(table.split == "val") & ~table.label.isin(trained)]
    left_out = [
        f"{index.folder / row.path}: the {task.unit} {row.label!r} has no training clip"
        for row in unusable.itertuples()
    ]
    return Plan(replace(index, task=task, table=table.drop(unusable.index)), origin, untrained, left_out)


def trained_classes(task: Task, table: pd.DataFrame) -> set[str]:
    """The labels of the training clips, where each clip is of one class. Nothing for a task of sequences."""
    return set() if task.per_frame else set(table.label[table.split == "train"])
