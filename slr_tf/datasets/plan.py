"""Which clips and labels go into the records, and in which split."""

from dataclasses import dataclass, replace

import pandas as pd

from slr_tf.core.errors import InputError
from slr_tf.datasets.index import Index
from slr_tf.datasets.validation import assign_splits
from slr_tf.tasks import Signs


@dataclass(frozen=True)
class Plan:
    index: Index  # with a split for each clip, and the labels that the model will have
    split_origin: str
    untrained: list[str]  # signs with no training clip
    left_out: list[str]


def plan_records(index: Index, earlier: pd.DataFrame | None) -> Plan:
    split, origin = assign_splits(index.table, isinstance(index.task, Signs), earlier)
    clips = index.table.assign(split=split).rename_axis("number")
    # Records with no training clip at all are for `evaluate`.
    if not isinstance(index.task, Signs) or not (trained := trained_signs(clips)):
        return Plan(replace(index, table=clips), origin, [], [])
    if len(trained) == 1:
        raise InputError(f"only the sign {trained.pop()!r} has clips to train on; a model needs two signs or more")
    untrained = [sign for sign in index.task.labels if sign not in trained]
    if index.has_map:  # which promises each sign its place among the model's scores
        return Plan(replace(index, table=clips), origin, untrained, [])
    task = Signs(tuple(sign for sign in index.task.labels if sign in trained))
    unusable = clips[(clips.split == "val") & ~clips.label.isin(trained)]
    left_out = [
        f"{index.folder / row.path}: the sign {row.label!r} has no training clip" for row in unusable.itertuples()
    ]
    return Plan(replace(index, task=task, table=clips.drop(unusable.index)), origin, untrained, left_out)


def trained_signs(clips: pd.DataFrame) -> set[str]:
    return set(clips.label[clips.split == "train"])
