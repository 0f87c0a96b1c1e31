"""Scoring an exported model on a data set itself, with no records and no TensorFlow."""

from collections.abc import Callable

import pandas as pd

from slr_tf.core.errors import InputError
from slr_tf.core.files import PathLike
from slr_tf.datasets.index import Index
from slr_tf.datasets.loading import LoadedClips, load_clips
from slr_tf.evaluation.models import check_suits, score_model
from slr_tf.evaluation.result import Evaluation
from slr_tf.tasks.metadata import Metadata


def evaluate_on_data(
    path: PathLike,
    model: Metadata,
    predict: Callable,
    index: Index,
    split: str | None,
    skip_bad: bool,
    workers: int | None,
) -> tuple[Evaluation, LoadedClips]:
    """The scores on a split, and its clips. `predict` gives the prediction for a clip.

    The default split is test, or else val. If the data marks neither, it is every clip that the model did not train on.
    """
    check_suits(path, model, index.folder, index.task)
    marked = set(index.table.split)
    split = split or next((name for name in ("test", "val") if name in marked), None)
    splits = None if split is None else ("train", "") if split == "train" else (split,)
    if splits and marked.isdisjoint(splits):
        raise InputError(f"{index.folder}: it marks no {split} split; leave out --split, or name records built from it")
    loaded = load_clips(index, splits=splits, skip_bad=skip_bad, workers=workers)
    rows = loaded.table
    known = model.trained_clips
    is_trained = pd.Series(known.contains(rows.fingerprint) if known is not None else False, rows.index)
    if split:
        facts, training_signers = ["the index's split"], index.table.signer[index.table.split.isin(["train", ""])]
    elif is_trained.any() and not is_trained.all():
        facts = [f"the data marks no split, so the {is_trained.sum()} clips that were trained on are left out"]
        training_signers, rows = rows.signer[is_trained], rows[~is_trained]
    else:
        facts, training_signers = ["the data marks no split"], rows.signer[is_trained]
    trained_on = None if known is None else int(is_trained[rows.index].sum())
    if (rows.signer == "").any():
        facts.append("signers not named")
    elif len(training_signers):
        facts.append(
            f"{rows.signer.isin(training_signers).mean():.0%} of the clips by signers of the data's training clips"
        )
    if trained_on != 0:
        unknown = "the model does not say what it trained on"
        facts.append(unknown if trained_on is None else f"{trained_on} of the {len(rows)} clips were trained on")
    predictions = map(predict, loaded.read(rows))
    return score_model(path, model, predictions, rows, split or "labelled", "; ".join(facts), trained_on), loaded
