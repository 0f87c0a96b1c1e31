"""Drawing validation clips where the index names none, so that the choice holds as the data grows.

Each clip and signer has a lot between 0 and 1, which depends on its own name alone. Low lots go to val.
"""

import hashlib
import math
from collections import Counter

import pandas as pd

from slr_tf.core.text import loosely
from slr_tf.datasets.splits import has_signers
from slr_tf.readers.spans import FIRST

VALIDATION_SHARE = 0.2
GIVEN = "the index's split"
# What earlier records decided comes before any lot.
_EARLIER_LOTS = {"val": -1.0, "train": math.inf}


def assign_splits(table: pd.DataFrame, keep_labels: bool, earlier: pd.DataFrame | None = None) -> tuple[pd.Series, str]:
    """The index's splits, with val drawn from the clips that it gives none; and where val comes from, in words.

    With `keep_labels`, every label keeps a clip to train on. No clip that is in train in the table `earlier` goes to
    val, and those in val stay there if they can.
    """
    split = table.split.replace("", "train")
    pool = table[~table.supplemental & (table.split == "")]
    if pool.empty or (table.split[~table.supplemental] == "val").any():
        return split, GIVEN
    decided = _earlier_lots(pool, earlier)
    pool = pool if keep_labels else pool.assign(label="")
    if signers := _validation_signers(pool, decided):
        split[pool.index[pool.signer.isin(signers)]] = "val"
        return split, "whole signers held out"
    # `extract` names a landmark file anew whenever its video is touched.
    lots = _names(pool, pool.source_video.where(pool.source_video != "", pool.path)).map(_lot) + decided
    groups = lots.groupby(pool.label)
    rank, size = groups.rank(method="first"), groups.transform("size")
    is_wanted = (lots < VALIDATION_SHARE) | (rank == 1) & (lots < math.inf)
    split[pool.index[is_wanted & (size >= 3) & (rank <= _most_held(size))]] = "val"
    return split, "a stratified random share"


def _validation_signers(table: pd.DataFrame, decided: pd.Series) -> list[str]:
    if not has_signers(table):
        return []
    named = table[table.signer != ""]
    signers = dict(iter(named.label.groupby(named.signer)))
    lots = {name: _lot(loosely(name)) + decided[labels.index].sum() for name, labels in signers.items()}
    held: list[str] = []
    rest = Counter(table.label)
    for name in sorted(lots, key=lots.__getitem__):
        if lots[name] >= (VALIDATION_SHARE if held else math.inf) or len(held) >= _most_held(len(signers)):
            break
        without = rest - Counter(signers[name])
        if without.total() >= len(table) / 2 and len(without) == len(rest):
            held.append(name)
            rest = without
    return held


def _most_held(count: int | pd.Series) -> int | pd.Series:
    """A third, to the nearest whole number."""
    return (count + 1) // 3


def _earlier_lots(table: pd.DataFrame, earlier: pd.DataFrame | None) -> pd.Series:
    """What to add to each clip's lot: 0 if it is new. A clip that is given another signer counts as new."""
    lots = pd.Series(0.0, table.index)
    for column in ("path", "source_video"):
        if earlier is not None and column in earlier:
            old, new = (_names(each, each[column]) + each.signer.map(loosely) for each in (earlier, table))
            known = earlier.split.map(_EARLIER_LOTS)[earlier[column] != ""].groupby(old).max()
            lots = lots.where(lots != 0, new.map(known).fillna(0))
    return lots


def _names(table: pd.DataFrame, files: pd.Series) -> pd.Series:
    """An id counts only for a sequence among others in a file. Elsewhere it may be a row's number, which shifts."""
    starts = table.get("frame_start", pd.Series(FIRST, table.index))
    is_sequence = pd.concat([table.path, starts], axis=1).duplicated(keep=False)
    return files + "\n" + table.sequence_id.where(is_sequence, "") + "\n" + starts.astype(str) + "\n"


def _lot(name: str) -> float:
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:6]) / 2**48
