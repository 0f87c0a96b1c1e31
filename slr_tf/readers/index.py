"""A data set's index and label map, in the layout of either competition."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from slr_tf.errors import InputError, blaming
from slr_tf.files import PathLike
from slr_tf.tasks import Phrases, Signs, Task

SPLITS = ("train", "val", "test")
MAX_CLASSES = 20_000
_SPLIT_NAMES = {**{name: name for name in SPLITS}, "valid": "val", "validation": "val", "dev": "val"}
_SUPPLEMENTAL_INDEX = "supplemental_metadata.csv"


@dataclass(frozen=True)
class Index:
    """`clips` has a row per clip: path, sequence_id, label, signer, split and supplemental.

    All but the last are text, and empty where the index does not say.
    """

    task: Task
    folder: Path
    clips: pd.DataFrame


def read_index(data: PathLike) -> Index:
    """Read a folder that holds train.csv, or an index file of any name."""
    path = Path(data, "train.csv") if Path(data).is_dir() else Path(data)
    table = _read_table(path)
    if "phrase" in table:
        clips = _clips(table, "phrase", path)
        if (extra := path.with_name(_SUPPLEMENTAL_INDEX)).exists() and extra != path:
            supplemental = _clips(_read_table(extra), "phrase", extra).assign(supplemental=True)
            clips = pd.concat([clips, supplemental], ignore_index=True)
        map_path = path.with_name("character_to_prediction_index.json")
        characters = _read_labels(map_path, set("".join(clips.label)))
        if long := [character for character in characters if len(character) != 1]:
            raise InputError(f"{map_path}: {long[0]!r} is not a single character")
        return Index(Phrases(characters), path.parent, clips)

    clips = _clips(table, "label" if "label" in table and "sign" not in table else "sign", path)
    map_path = path.with_name("sign_to_prediction_index_map.json")
    signs = _read_labels(map_path, set(clips.label))
    if unknown := sorted(set(clips.label) - set(signs)):
        raise InputError(f"{map_path}: it lacks {len(unknown)} of the signs in {path.name}, such as {unknown[0]!r}")
    return Index(Signs(signs), path.parent, clips)


def _read_table(path: Path) -> pd.DataFrame:
    with blaming(path, ValueError, csv.Error), open(path, encoding="utf-8-sig", newline="") as file:
        # As text throughout: "NA", "nan" and "007" are labels.
        cells = pd.read_csv(
            file, sep=None, engine="python", header=None, dtype=str, na_filter=False, skip_blank_lines=False
        ).fillna("")
    # With a header, pandas would silently shift the columns of rows that have one cell too many.
    table = cells[1:].set_axis(cells.iloc[0].str.strip().str.lower(), axis=1)
    table = table.loc[:, ~table.columns.duplicated()]
    return table[(table != "").any(axis=1)]


def _clips(table: pd.DataFrame, label_column: str, path: Path) -> pd.DataFrame:
    def column(name: str) -> pd.Series:
        return table.get(name, pd.Series("", table.index, dtype=str)).str.strip()

    def refuse(wrong: pd.Series, cause: str) -> None:
        if wrong.any():
            raise InputError(f"line {int(wrong.idxmax()) + 1}: {cause}")

    with blaming(path):
        if absent := [name for name in ("path", label_column) if name not in table]:
            raise InputError(f"it has no column {absent[0]}, only {', '.join(table.columns)}")
        if table.empty:
            raise InputError("it lists no clips")
        clips = pd.DataFrame(
            {
                "path": column("path").str.replace("\\", "/"),
                "sequence_id": column("sequence_id"),
                # A phrase's spaces are spelled, even at its ends.
                "label": table[label_column] if label_column == "phrase" else column(label_column),
                "signer": column("participant_id"),
                "split": column("split").str.lower().map(_SPLIT_NAMES) if "split" in table else "",
                "supplemental": False,
            }
        )
        refuse(clips.path == "", "the path is empty")
        refuse(clips.label == "", f"the {label_column} is empty")
        refuse(clips.split.isna(), f"the split is not one of {', '.join(SPLITS)}")
        refuse(clips.duplicated(["path", "sequence_id"]), "this clip is listed twice")
    return clips.reset_index(drop=True)


def _read_labels(path: Path, used: set[str]) -> tuple[str, ...]:
    """The labels in the order of the map, or sorted if there is no map."""
    labels = sorted(used)
    if path.exists():
        with blaming(path, ValueError):
            indices = json.loads(path.read_bytes())
            numbered = isinstance(indices, dict) and all(type(index) is int for index in indices.values())
            if not numbered or sorted(indices.values()) != list(range(len(indices))):
                raise InputError('expected {"label": index, ...} with each index from 0 upwards used once')
        labels = sorted(indices, key=indices.get)
    if len(labels) > MAX_CLASSES:
        raise InputError(f"{path.parent}: {len(labels):,} labels are past the limit of {MAX_CLASSES:,}")
    return tuple(labels)
