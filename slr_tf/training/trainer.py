"""Training into a run folder."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import keras
import pandas as pd
import tensorflow as tf

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.files import PathLike, exclusive, remove_leftovers
from slr_tf.recipes import Recipe
from slr_tf.recipes.registry import identify
from slr_tf.records import Records
from slr_tf.runs.checkpoint import Checkpoint, check_folder
from slr_tf.runs.data_summary import DataSummary
from slr_tf.runs.run import CHECKPOINT_FILE, INFO_FILE, Run, RunInfo, write_history
from slr_tf.runs.sign_examples import locate_signs
from slr_tf.training.callbacks import TrackEarlyStopping
from slr_tf.training.devices import is_chief, make_strategy
from slr_tf.training.fitting import Training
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
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> Run | None:
    """Train a recipe into a run folder, or go on from its checkpoint if the same run was interrupted there.

    Args:
        records: The clips to train and validate on.
        out: The run's folder.
        recipe: What to train. It is first sized for the records.
        train_on: The splits to train on: train, or train and val.
        fold: Divide train and val into the recipe's `folds`, and validate on this one.
        overwrite: Replace a finished run, or an unfinished one with other settings.
        tensorboard: Also log each epoch to the folder `tensorboard` in the run.
        strategy: The `tf.distribute` strategy. The default suits the devices that are present.
        callbacks: Keras callbacks. Each epoch's logs hold the columns of history.csv, such as "val_loss".
            With `EarlyStopping(restore_best_weights=True)`, the run keeps the epoch that it restores.

    Returns:
        The run. Of several workers, only the chief writes it, and the others return None.
    """
    strategy, folder = strategy or make_strategy(), Path(out)
    recipe.check(records)
    records = recipe.divide(records, train_on, fold)
    recipe, writes = recipe.sized_for(records), is_chief(strategy)
    identity = {"recipe": recipe.name, "records": records.manifest.digest, "labels": records.labels}
    identity |= identify(recipe)[1] | recipe.values() | records.division.model_dump()
    checkpoint = Checkpoint(folder / CHECKPOINT_FILE, identity)
    with exclusive(folder) if writes else nullcontext():
        resumes = check_folder(checkpoint, overwrite)
        inherited = _inherited_clips(recipe, records)
        training = Training(recipe, records, strategy, checkpoint if resumes else None)
        state = training.state
        stoppers = [each for each in callbacks if isinstance(each, keras.callbacks.EarlyStopping)]
        callbacks = [*callbacks, *(TrackEarlyStopping(state, each) for each in stoppers)]
        training.fit(callbacks + _writers(training, checkpoint, tensorboard) if writes else callbacks)

        failure = f"the loss was not finite in epoch {len(state.history) + 1}; try a lower learning_rate"
        if training.diverged and (folder / INFO_FILE).exists() and not Run(folder).info.diverged:
            if writes:
                checkpoint.path.unlink(missing_ok=True)
            raise InputError(f"{failure}. {folder} still holds the earlier run")
        if not state.history:
            raise InputError(failure)
        metrics, logits = training.validation.score() if training.validation else ({}, [])
        run = None
        if writes:
            info = _describe(recipe, records, training, metrics, inherited)
            model = training.model.clone()
            known = locate_signs(model, records, logits)
            summary = DataSummary.gather(records, model.preprocessor.points, logits, inherited, known)
            run = Run.write(folder, info, model, summary, state.history)
        if training.diverged:
            raise InputError(f"{failure}. {folder} holds the weights of epoch {state.kept_epoch}")
        return run


def _writers(training: Training, checkpoint: Checkpoint, tensorboard: bool) -> list[keras.callbacks.Callback]:
    """The callbacks that write to the run's folder after each epoch."""
    folder = checkpoint.path.parent
    with blaming(folder):
        remove_leftovers(folder)

    def save(epoch: int, logs: object) -> None:
        checkpoint.save(training.model, training.state)
        if not (folder / INFO_FILE).exists():  # a run that is being replaced stays whole
            write_history(folder, training.state.history)

    saving = keras.callbacks.LambdaCallback(on_epoch_end=save)
    return [saving, TensorBoardLog(training.state, folder / "tensorboard")] if tensorboard else [saving]


def _describe(
    recipe: Recipe, records: Records, training: Training, metrics: dict[str, float], inherited: frozenset[int]
) -> RunInfo:
    name, own_parts = identify(recipe)
    seen = pd.concat([records.trained, records.table[records.table.fingerprint.isin(inherited)]])
    return RunInfo(
        recipe=name,
        settings=recipe.values(),
        own_parts=own_parts,
        records=records.manifest.digest,
        division=records.division,
        kept_epoch=training.state.kept_epoch,
        diverged=training.diverged,
        validation=metrics,
        validation_split=records.describe("val", seen) if metrics else "",
    )


def _inherited_clips(recipe: Recipe, records: Records) -> frozenset[int]:
    """The clips that the run's teachers and its starting weights have trained on."""
    seen = frozenset[int]().union(*(Run(source).data_summary.seen for source in recipe.source_runs))
    if leaked := records.table.fingerprint[records.table.split == "val"].isin(seen).sum():
        sources = " or ".join(recipe.source_runs)
        logger.warning(
            "%d validation clips were trained on by %s, so validation will flatter this run.", leaked, sources
        )
    return seen
