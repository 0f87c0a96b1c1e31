"""A data set's index and label map, whatever they were read from."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from slr_tf.errors import InputError, blaming
from slr_tf.files import PathLike
from slr_tf.readers.folders import list_folders
from slr_tf.readers.index_files import find_index, read_index_file
from slr_tf.readers.text import as_id
from slr_tf.tasks import Phrases, Signs, Task

SPLITS = ("train", "val", "test")
MAX_CLASSES = 20_000
_SPLIT_NAMES = {name: name for name in SPLITS} | {"valid": "val", "validation": "val", "dev": "val"}
_SUPPLEMENTAL_INDEX = "supplemental_metadata.csv"
LABEL_MAPS = {"signs": "sign_to_prediction_index_map.json", "phrases": "character_to_prediction_index.json"}


@dataclass(frozen=True)
class Index:
    """`clips` has a row per clip: path, sequence_id, label, signer, split and supplemental.

    All but the last are text, and empty where the index does not say.
    """

    task: Task
    folder: Path
    clips: pd.DataFrame


def read_index(data: PathLike) -> Index:
    """Read an index file, a folder that holds one, or a folder that holds a folder for each sign."""
    with blaming(data):
        Path(data).stat()
    folder, path = (Path(data), find_index(Path(data))) if Path(data).is_dir() else (Path(data).parent, Path(data))
    table = read_index_file(path) if path else list_folders(folder, _SPLIT_NAMES)
    if path and "phrase" in table:
        clips = _clips(table, "phrase", path)
        if (extra := folder / _SUPPLEMENTAL_INDEX).exists() and extra != path:
            supplemental = _clips(read_index_file(extra), "phrase", extra).assign(supplemental=True)
            clips = pd.concat([clips, supplemental], ignore_index=True)
        map_path = folder / LABEL_MAPS["phrases"]
        characters = _read_labels(map_path, set("".join(clips.label)))
        if long := [character for character in characters if len(character) != 1]:
            raise InputError(f"{map_path}: {long[0]!r} is not a single character")
        return Index(Phrases(characters), folder, clips)

    clips = _clips(table, "sign", path or folder)
    map_path = folder / LABEL_MAPS["signs"]
    signs = _read_labels(map_path, set(clips.label))
    if unknown := sorted(set(clips.label) - set(signs)):
        raise InputError(f"{map_path}: it lacks {len(unknown)} of the signs, such as {unknown[0]!r}")
    return Index(Signs(signs), folder, clips)


def _clips(table: pd.DataFrame, label_column: str, path: Path) -> pd.DataFrame:
    def column(name: str) -> pd.Series:
        return table.get(name, pd.Series("", table.index, dtype=str)).str.strip()

    def refuse(wrong: pd.Series, cause: str) -> None:
        if wrong.any():
            raise InputError(f"line {wrong.idxmax()}: {cause}")

    with blaming(path):
        if label_column not in table:
            raise InputError(f"it has no column {label_column}")
        if table.empty:
            raise InputError("it lists no clips")
        clips = pd.DataFrame(
            {
                "path": table.path if path.is_dir() else column("path").str.replace("\\", "/"),
                "sequence_id": column("sequence_id").map(as_id),
                # A phrase's spaces are spelled, even at its ends.
                "label": table[label_column] if label_column == "phrase" else column(label_column),
                "signer": column("participant_id").map(as_id),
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
