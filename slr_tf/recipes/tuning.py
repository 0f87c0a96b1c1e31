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
from slr_tf.recipes.fitting import fit_recipe
from slr_tf.recipes.recipe import Recipe
from slr_tf.recipes.registry import RecipeFile, get_recipe
from slr_tf.recipes.search_space import search_space
from slr_tf.records import Records
from slr_tf.training.monitor import Monitor

logger = logging.getLogger(__name__)

STUDY, RESULT = "study.db", "recipe.json"


def tune(
    records: Records, out: PathLike, name: PathLike, fixed: Mapping[str, Any], *, trials: int, fold: int | None = None
) -> Path:
    """Run trials until the study has `trials` finished ones, and return the recipe file of the best.

    The first trial is the recipe as it stands. The `fixed` settings are not searched.
    """
    recipe, folder = get_recipe(name, **fixed), Path(out)
    recipe.check(records)
    records = records.divided(recipe.division(fold=fold))
    records.select("val")
    with exclusive(folder):
        return _search(records, folder, recipe.sized_for(records), fixed, trials)


def _search(records: Records, folder: Path, recipe: Recipe, fixed: Mapping[str, Any], trials: int) -> Path:
    fold = records.division.fold
    values, defaults = recipe.values(), get_recipe(recipe.name).sized_for(records).values()
    space = {setting: span for setting, span in search_space(recipe).items() if setting not in fixed}
    identity = {"recipe": recipe.name, "records": records.manifest.digest, "fold": fold, "fixed": sorted(fixed)}
    study = _open_study(folder, json.dumps(identity | values), recipe.epochs)
    metric = f"val_{records.task.metric}"

    while (done := len(study.get_trials(False, (TrialState.COMPLETE, TrialState.PRUNED)))) < trials:
        if not done:
            study.enqueue_trial({setting: values[setting] for setting in space})
        trial = study.ask(space)
        keras.backend.clear_session()
        try:
            listeners = [partial(_report, trial, metric)]
            monitor = fit_recipe(recipe.replace(**trial.params), records, tf.distribute.get_strategy(), listeners)
            if monitor.diverged:
                raise optuna.TrialPruned
        except optuna.TrialPruned:
            study.tell(trial, state=TrialState.PRUNED)
            logger.info("Trial %d of %d: stopped early.", done + 1, trials)
        else:
            study.tell(trial, score := monitor.history[monitor.kept_epoch - 1][metric])
            logger.info("Trial %d of %d: %s %.4f, best %.4f.", done + 1, trials, metric, score, study.best_value)
            _write_best(folder, study, recipe.name, values, defaults)
    if not study.get_trials(False, (TrialState.COMPLETE,)):
        raise InputError(f"{folder}: no trial has run to its end; ask for more, or lower the learning_rate")
    logger.info("The best %s is %.4f (%s).", metric, study.best_value, records.describe("val", records.trained))
    return _write_best(folder, study, recipe.name, values, defaults)


def _open_study(folder: Path, identity: str, epochs: int) -> optuna.Study:
    if (folder / RESULT).exists() and not (folder / STUDY).exists():
        raise InputError(f"{folder}: its {RESULT} belongs to no study; choose another folder")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with blaming(folder, optuna.exceptions.OptunaError, sqlalchemy.exc.DatabaseError):
        study = optuna.create_study(
            storage=sqlalchemy.URL.create("sqlite", database=str(folder / STUDY)).render_as_string(),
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


def _report(trial: optuna.Trial, metric: str, monitor: Monitor) -> None:
    trial.report(monitor.history[-1][metric], len(monitor.history))
    if trial.should_prune():
        raise optuna.TrialPruned


def _write_best(folder: Path, study: optuna.Study, name: str, values: dict[str, Any], defaults: dict[str, Any]) -> Path:
    changed = {setting: value for setting, value in (values | study.best_params).items() if value != defaults[setting]}
    write_text(folder / RESULT, RecipeFile(recipe=name, settings=changed).model_dump_json(indent=1))
    return folder / RESULT
