"""An Optuna study over a recipe's settings, kept in a folder."""

import json
import logging
from collections.abc import Mapping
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
    recipe, metric = recipe.sized_for(records), f"val_{records.task.metric}"
    identity = {"recipe": recipe.name, "records": records.manifest.digest, "fold": fold, "fixed": sorted(fixed)}
    with exclusive(folder):
        study = _open_study(folder, json.dumps(identity | identify(recipe)[1] | recipe.values()), recipe.epochs)
        space = {setting: span for setting, span in search_space(recipe).items() if setting not in fixed}
        while (done := len(study.get_trials(False, (TrialState.COMPLETE, TrialState.PRUNED)))) < trials:
            if not done:
                study.enqueue_trial({setting: recipe.values()[setting] for setting in space})
            trial, heading = study.ask(space), f"Trial {done + 1} of {trials}"
            try:
                study.tell(trial, score := _score(trial, recipe, records, metric))
            except optuna.TrialPruned:
                study.tell(trial, state=TrialState.PRUNED)
                logger.info("%s: stopped early.", heading)
            else:
                logger.info("%s: %s %.4f, best %.4f.", heading, metric, score, study.best_value)
                _write_best(folder, study, recipe, records)
        if not study.get_trials(False, (TrialState.COMPLETE,)):
            raise InputError(f"{folder}: no trial has run to its end; ask for more, or lower the learning_rate")
        logger.info("The best %s is %.4f (%s).", metric, study.best_value, records.describe("val", records.trained))
        return _write_best(folder, study, recipe, records)


def _score(trial: optuna.Trial, recipe: Recipe, records: Records, metric: str) -> float:
    """Train with a trial's settings. Raises TrialPruned if it falls behind the other trials, or diverges."""

    def report(epoch: int, logs: dict[str, float]) -> None:
        trial.report(logs[metric], epoch + 1)
        if trial.should_prune():
            raise optuna.TrialPruned

    keras.backend.clear_session()
    training = Training(recipe.replace(**trial.params), records, tf.distribute.get_strategy())
    training.fit([keras.callbacks.LambdaCallback(on_epoch_end=report)])
    if training.diverged:
        raise optuna.TrialPruned
    return training.state.history[training.state.kept_epoch - 1][metric]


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


def _write_best(folder: Path, study: optuna.Study, recipe: Recipe, records: Records) -> Path:
    best, defaults = recipe.values() | study.best_params, get_recipe(recipe.name).sized_for(records).values()
    changed = {setting: value for setting, value in best.items() if value != defaults[setting]}
    write_text(folder / RESULT_FILE, RecipeFile(recipe=recipe.name, settings=changed).model_dump_json(indent=1))
    return folder / RESULT_FILE
