"""Training into a run folder."""

import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path

import pandas as pd
import tensorflow as tf

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.files import PathLike, exclusive, remove_leftovers
from slr_tf.models import LandmarkModel
from slr_tf.recipes.fitting import fit_recipe
from slr_tf.recipes.recipe import Recipe
from slr_tf.records import Records
from slr_tf.runs.data_summary import DataSummary
from slr_tf.runs.run import (
    CHECKPOINT_FILE,
    DATA_SUMMARY_FILE,
    HISTORY_FILE,
    INFO_FILE,
    MODEL_FILE,
    Run,
    RunInfo,
    write_history,
)
from slr_tf.training.checkpoint import Checkpoint
from slr_tf.training.devices import is_chief, make_strategy
from slr_tf.training.monitor import Monitor
from slr_tf.training.progress import TensorBoardLog

logger = logging.getLogger(__name__)


def train_run(
    records: Records,
    out: PathLike,
    recipe: Recipe,
    *,
    train_on: Sequence[str] = ("train",),
    fold: int | None = None,
    overwrite: bool = False,
    tensorboard: bool = False,
    strategy: tf.distribute.Strategy | None = None,
) -> Run | None:
    """Train into the folder `out`, going on from its checkpoint if the same run was interrupted there.

    Of several workers, only the chief writes; the others return None.
    """
    strategy, folder = strategy or make_strategy(), Path(out)
    recipe.check(records)
    records = records.divided(recipe.division(train_on, fold))
    recipe = recipe.sized_for(records)
    with exclusive(folder) if is_chief(strategy) else nullcontext():
        return _train(records, folder, recipe, overwrite, tensorboard, strategy)


def _train(
    records: Records, folder: Path, recipe: Recipe, overwrite: bool, tensorboard: bool, strategy: tf.distribute.Strategy
) -> Run | None:
    (name, own_parts), division = recipe.identify(), records.division
    identity = {"recipe": recipe.name, "records": records.manifest.digest, "labels": records.labels, **own_parts}
    checkpoint = Checkpoint(folder / CHECKPOINT_FILE, identity | recipe.values() | division.model_dump())
    resumes = _check_folder(folder, checkpoint, overwrite)
    inherited = _inherited_clips(recipe, records)

    listeners: list[Callable[[Monitor], None]] = []
    if is_chief(strategy):
        with blaming(folder):
            remove_leftovers(folder)
        listeners.append(checkpoint.save)
        if not (folder / INFO_FILE).exists():
            listeners.append(lambda monitor: write_history(folder, monitor.history))
        if tensorboard:
            listeners.append(TensorBoardLog(folder / "tensorboard"))
    monitor = fit_recipe(recipe, records, strategy, listeners, checkpoint if resumes else None)

    stopped = f"the loss was not finite in epoch {len(monitor.history) + 1}; try a lower learning_rate"
    if monitor.diverged and (folder / INFO_FILE).exists() and not Run(folder).info.diverged:
        if is_chief(strategy):
            checkpoint.path.unlink(missing_ok=True)
        raise InputError(f"{stopped}. {folder} still holds the earlier run")
    if not monitor.history:
        raise InputError(stopped)
    model: LandmarkModel = monitor.model
    model.set_weights(monitor.kept_weights)
    metrics, logits = monitor.validator() if monitor.validator else ({}, [])
    run = None
    if is_chief(strategy):
        info = RunInfo(
            recipe=name,
            settings=recipe.values(),
            own_parts=own_parts,
            records=records.manifest.digest,
            division=division,
            kept_epoch=monitor.kept_epoch,
            diverged=monitor.diverged,
            validation=metrics,
            validation_split=records.describe(
                "val", pd.concat([records.trained, records.table[records.table.fingerprint.isin(inherited)]])
            )
            if metrics
            else "",
        )
        data_summary = DataSummary.gather(records, model.preprocessor.points, logits, inherited)
        run = Run.write(folder, info, model.clone(), data_summary, monitor.history)
    if monitor.diverged:
        raise InputError(f"{stopped}. {folder} holds the weights of epoch {monitor.kept_epoch}")
    return run


def _check_folder(folder: Path, checkpoint: Checkpoint, overwrite: bool) -> bool:
    """Whether to go on from the checkpoint. Raises if training would destroy something unasked."""
    if (folder / INFO_FILE).exists():
        Run(folder)
        if not overwrite:
            raise InputError(f"{folder}: it holds a finished run; choose another folder, or pass --overwrite")
    if checkpoint.path.exists():
        try:
            checkpoint.check()
        except InputError as error:
            if not overwrite:
                raise InputError(f"{error}; --overwrite starts afresh") from error
            return False
        return True
    if not (folder / INFO_FILE).exists() and (
        foreign := [name for name in (MODEL_FILE, DATA_SUMMARY_FILE, HISTORY_FILE) if (folder / name).exists()]
    ):
        raise InputError(f"{folder}: its {foreign[0]} was not written by slr_tf; choose another folder")
    return False


def _inherited_clips(recipe: Recipe, records: Records) -> frozenset[int]:
    """The clips that the run's teachers and its starting weights have trained on."""
    sources = [*recipe.teachers, *filter(None, [recipe.init])]
    seen = frozenset[int]().union(*(Run(source).data_summary.seen for source in sources))
    if leaked := records.table.fingerprint[records.table.split == "val"].isin(seen).sum():
        logger.warning(
            "%d validation clips were trained on by %s, so validation will flatter this run.",
            leaked,
            " or ".join(sources),
        )
    return seen
