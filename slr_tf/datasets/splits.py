"""Which clips a model trains on and which it is validated on."""

import warnings
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold

from slr_tf.core.errors import InputError

# Fixed, so that the members of an ensemble hold out the same clips whatever their own seeds.
# A run stores only its Division, so a change to how folds are drawn would change what stored runs mean.
_SEED = 0


class Division(BaseModel, frozen=True):
    """How a run rearranges the train and val splits of its records. It never touches test."""

    train_on: tuple[Literal["train", "val"], ...] = ("train",)
    fold: int | None = Field(default=None, ge=0)
    folds: int = Field(default=8, ge=2)
    fold_by: Literal["auto", "signer", "random"] = "auto"

    def apply(self, table: pd.DataFrame) -> pd.Series:
        """Each clip's split under this division; "unused" if it has none."""
        split = table.split.copy()
        if self.fold is None:
            split[table.split == "train"] = "unused"
            split[table.split.isin(self.train_on)] = "train"
        else:
            pool = table[table.split.isin(["train", "val"]) & ~table.supplemental]
            split[pool.index] = "train"
            split[self._held_out(pool, self.fold, self._by_signer(table))] = "val"
        # Supplemental clips of a held-out signer would show that signer to the model.
        main = table.signer[~table.supplemental]
        unseen = set(main) - set(main[split[main.index] == "train"]) - {""}
        split[table.supplemental & (split == "train") & table.signer.isin(unseen)] = "unused"
        return split

    def _held_out(self, pool: pd.DataFrame, fold: int, by_signer: bool) -> pd.Index:
        if self.train_on != ("train",):
            raise InputError("a fold already divides train and val between them; leave out --train-on")
        if fold >= self.folds:
            raise InputError(f"there is no fold {fold}: {self.folds} folds are numbered 0 to {self.folds - 1}")
        if not by_signer:
            return pool.index[_random_fold(pool.label, self.folds, fold)]
        named = pool[pool.signer != ""]
        if named.signer.nunique() < self.folds:
            raise InputError(f"{self.folds} folds by signer need as many named signers; set folds or fold_by=random")
        return named.index[list(GroupKFold(self.folds).split(named, groups=named.signer))[fold][1]]

    def describe(self, table: pd.DataFrame) -> str:
        return f"fold {self.fold} of {self.folds}, {'by signer' if self._by_signer(table) else 'at random'}"

    def _by_signer(self, table: pd.DataFrame) -> bool:
        return has_signers(table) if self.fold_by == "auto" else self.fold_by == "signer"


def has_signers(table: pd.DataFrame) -> bool:
    """Whether most clips name one of several signers. The others are never held out by signer."""
    named = table.signer[table.signer != ""]
    return len(named) > len(table) / 2 and named.nunique() > 1


def describe_signers(measured: pd.Series, trained: pd.Series) -> str:
    """Whether a score comes from people whom the model has seen, which flatters it."""
    if (measured == "").any():
        return "signers not named"
    seen = measured.isin(trained)
    if seen.any():
        return f"{seen.mean():.0%} of the clips by signers seen in training"
    return "unseen signers, as far as they are named" if (trained == "").any() else "unseen signers"


def _random_fold(labels: pd.Series, folds: int, fold: int) -> NDArray[np.intp]:
    if len(labels) < folds:
        raise InputError(f"{len(labels)} clips cannot make {folds} folds")
    splitter = StratifiedKFold if labels.value_counts().max() >= folds else KFold
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # rare labels cannot be in every fold
        return list(splitter(folds, shuffle=True, random_state=_SEED).split(labels, pd.factorize(labels)[0]))[fold][1]
