"""An Optuna study over a recipe's settings, kept in a folder."""

import json
import logging
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import keras
import optuna
import sqlalchemy
import tensorflow as tf
from optuna.trial import TrialState

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.files import PathLike, exclusive, write_text
from slr_tf.recipes import Recipe
from slr_tf.recipes.registry import RecipeFile, get_recipe, identify
from slr_tf.records import Records
from slr_tf.training.fitting import Training
from slr_tf.training.search_space import search_space

logger = logging.getLogger(__name__)

STUDY_FILE, RESULT_FILE = "study.db", "recipe.json"


def tune(
    records: Records, out: PathLike, name: PathLike, fixed: Mapping[str, Any], *, trials: int, fold: int | None = None
) -> Path:
    """Run trials until the study has `trials` finished ones, and return the recipe file of the best.

    Args:
        records: The clips to train and validate on.
        out: The study's folder.
        name: A built-in or registered recipe, or a recipe file. The first trial is that recipe as it stands.
        fixed: Settings to change and then hold fixed.
        trials: How many finished trials the study should have.
        fold: Validate on this fold.
    """
    recipe, folder = get_recipe(name, **fixed), Path(out)
    recipe.check(records)
    records = recipe.divide(records, fold=fold)
    records.select("val")  # raises if there is none
    with exclusive(folder):
        return _search(records, folder, recipe.sized_for(records), fixed, trials)


def _search(records: Records, folder: Path, recipe: Recipe, fixed: Mapping[str, Any], trials: int) -> Path:
    fold = records.division.fold
    values, defaults = recipe.values(), get_recipe(recipe.name).sized_for(records).values()
    space = {setting: span for setting, span in search_space(recipe).items() if setting not in fixed}
    identity = {"recipe": recipe.name, "records": records.manifest.digest, "fold": fold, "fixed": sorted(fixed)}
    study = _open_study(folder, json.dumps(identity | identify(recipe)[1] | values), recipe.epochs)
    metric = f"val_{records.task.metric}"

    while (done := len(study.get_trials(False, (TrialState.COMPLETE, TrialState.PRUNED)))) < trials:
        if not done:
            study.enqueue_trial({setting: values[setting] for setting in space})
        trial = study.ask(space)
        keras.backend.clear_session()
        try:
            training = Training(recipe.replace(**trial.params), records, tf.distribute.get_strategy())
            training.fit([keras.callbacks.LambdaCallback(on_epoch_end=partial(_report, trial, metric))])
            if training.diverged:
                raise optuna.TrialPruned
        except optuna.TrialPruned:
            study.tell(trial, state=TrialState.PRUNED)
            logger.info("Trial %d of %d: stopped early.", done + 1, trials)
        else:
            study.tell(trial, score := training.state.history[training.state.kept_epoch - 1][metric])
            logger.info("Trial %d of %d: %s %.4f, best %.4f.", done + 1, trials, metric, score, study.best_value)
            _write_best(folder, study, recipe.name, values, defaults)
    if not study.get_trials(False, (TrialState.COMPLETE,)):
        raise InputError(f"{folder}: no trial has run to its end; ask for more, or lower the learning_rate")
    logger.info("The best %s is %.4f (%s).", metric, study.best_value, records.describe("val", records.trained))
    return _write_best(folder, study, recipe.name, values, defaults)


def _open_study(folder: Path, identity: str, epochs: int) -> optuna.Study:
    if (folder / RESULT_FILE).exists() and not (folder / STUDY_FILE).exists():
        raise InputError(f"{folder}: its {RESULT_FILE} belongs to no study; choose another folder")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with blaming(folder, optuna.exceptions.OptunaError, sqlalchemy.exc.DatabaseError):
        study = optuna.create_study(
            storage=sqlalchemy.URL.create("sqlite", database=str(folder / STUDY_FILE)).render_as_string(),
            study_name="slr_tf",
            direction="maximize",
            pruner=optuna.pruners.MedianPruner(n_startup_trials=3, n_warmup_steps=epochs // 3),
            load_if_exists=True,
        )
        if study.user_attrs.get("identity", identity) != identity:
            raise InputError("its study is of other records or settings; choose another folder")
    study.set_user_attr("identity", identity)
    # Seeded by how far the study has come, so that a resumed one does not draw its first trials again.
    study.sampler = optuna.samplers.TPESampler(seed=len(study.trials))
    return study


def _report(trial: optuna.Trial, metric: str, epoch: int, logs: dict[str, float]) -> None:
    trial.report(logs[metric], epoch + 1)
    if trial.should_prune():
        raise optuna.TrialPruned


def _write_best(folder: Path, study: optuna.Study, name: str, values: dict[str, Any], defaults: dict[str, Any]) -> Path:
    changed = {setting: value for setting, value in (values | study.best_params).items() if value != defaults[setting]}
    write_text(folder / RESULT_FILE, RecipeFile(recipe=name, settings=changed).model_dump_json(indent=1))
    return folder / RESULT_FILE
