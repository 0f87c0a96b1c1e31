"""Cross-validation: a run for every fold."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import keras
import pandas as pd

from slr_tf.core.files import PathLike
from slr_tf.recipes import Recipe
from slr_tf.recipes.registry import identify
from slr_tf.records import Records
from slr_tf.runs.run import INFO_FILE, Run
from slr_tf.training.trainer import train_run


def train_folds(
    records: Records, out: PathLike, recipe: Recipe, train_on: Sequence[str], overwrite: bool, **options: Any
) -> Iterator[Run | None]:
    """Train each fold into out/fold-K, as `train_run` does. A fold that this same training has finished is kept."""
    for fold in range(recipe.folds):
        folder = Path(out, f"fold-{fold}")
        if not overwrite and _is_finished(folder, recipe, recipe.divide(records, train_on, fold)):
            yield Run(folder)
        else:
            keras.backend.clear_session()  # or each fold's graphs would stay in memory
            yield train_run(records, folder, recipe, train_on=train_on, fold=fold, overwrite=overwrite, **options)


def summarise(runs: Sequence[Run]) -> str:
    """The mean of each validation score, and its sample standard deviation."""
    scores = pd.DataFrame([run.info.validation for run in runs])
    figures = ", ".join(f"{name} {each.mean():.4f} (deviation {each.std():.4f})" for name, each in scores.items())
    return f"mean of {len(runs)} folds: val {figures}"


def _is_finished(folder: Path, recipe: Recipe, records: Records) -> bool:
    if not (folder / INFO_FILE).exists():
        return False
    info, sized = Run(folder).info, recipe.sized_for(records)
    wanted = json.loads(json.dumps([*identify(sized), sized.values()]))
    is_same_data = (info.records, info.division) == (records.manifest.digest, records.division)
    return is_same_data and not info.diverged and [info.recipe, info.own_parts, info.settings] == wanted
