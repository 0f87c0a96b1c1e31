"""The splits that an index gives only through its paths, as in test/hello/1.mp4."""

from collections import defaultdict
from functools import lru_cache
from itertools import takewhile

import pandas as pd

from slr_tf.core.errors import InputError
from slr_tf.core.text import as_name
from slr_tf.datasets.split_names import SPLITS, split_mentioned, split_named, without_split


def with_splits_of_paths(table: pd.DataFrame) -> pd.Series:
    """Each clip's split, filled in from its folders if some lie in val or test. `place` names each row's line."""
    given = table.split != ""
    folders = [path.split("/")[:-1] for path in table.path]
    # Folders above the whole data set say nothing about its clips.
    is_outside = any(parts[:1] in ([""], [".."]) or ":" in "".join(parts[:1]) for parts in folders)
    common = takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))
    shared = len(list(common)) if is_outside or given.any() else 0
    splits = _split_folders({name for parts in folders for name in parts[shared:]})

    def marked(parts: list[str], label: str, signer: str) -> str:
        names = [name for name in parts[shared:] if name in splits]
        for own in (label, signer):  # the folder of the sign "test", or of a signer called Val
            if names and _letters(own) in (spelled := list(map(_letters, names))):
                del names[spelled.index(_letters(own))]
        return max((splits[name] for name in names), key=SPLITS.index, default="")

    def refuse(wrong: pd.Series, cause: str) -> None:
        if wrong.any():
            raise InputError(f"{table.place[wrong.idxmax()]}: {table.path[wrong.idxmax()]} {cause}")

    marks = pd.Series(list(map(marked, folders, table.label, table.signer)), table.index, dtype=str)
    refuse(given & (marks == "test") & (table.split != "test"), "lies in a test folder, but its split is not test")
    if not marks[~given].isin(["val", "test"]).any():
        return table.split
    refuse(~given & (marks == ""), "lies in no split's folder, as other clips do; add a column split")
    return table.split.where(given, marks)


def _split_folders(names: set[str]) -> dict[str, str]:
    """Those named as a split, and pairs such as asl_train and asl_test."""
    mentioned = {name: split_mentioned(name) for name in filter(split_mentioned, names)}
    alike = defaultdict(set)
    for name, split in mentioned.items():
        alike[without_split(name)].add(split)
    paired = {name: split for name, split in mentioned.items() if len(alike[without_split(name)]) > 1}
    return {name: split_named(name) for name in filter(split_named, names)} | paired


@lru_cache(65_536)
def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, as_name(name).casefold()))
