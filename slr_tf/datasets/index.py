"""A data set's clips, with their labels, signers and splits, whatever they were read from."""

import logging
import posixpath
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pandas as pd
from openpyxl.cell.cell import ERROR_CODES

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.files import PathLike
from slr_tf.datasets.folders import list_folders
from slr_tf.datasets.index_columns import choose_columns
from slr_tf.datasets.index_files import INDEX_SUFFIXES, Sheet, find_sheets, read_sheets, visible
from slr_tf.datasets.label_maps import LABEL_MAPS, list_characters, list_signs, read_label_map, spell
from slr_tf.datasets.path_splits import with_splits_of_paths
from slr_tf.datasets.ranges import read_ranges, shares_test_frames
from slr_tf.datasets.split_names import split_named
from slr_tf.readers.text import as_id, as_name, loosely
from slr_tf.tasks import Phrases, Signs, Task

logger = logging.getLogger(__name__)

_SUPPLEMENTAL_INDEX = "supplemental_metadata.csv"
# What pandas, R and databases write in an empty cell.
_NO_SIGNER = ("NA", "N/A", "n/a", "nan", "NaN", "NULL", "null", "None", "-")


@dataclass(frozen=True)
class Index:
    """`table` has a row per clip: path, sequence_id, label, signer, split and source_video, which are text and empty
    where the index does not say; frame_start and frame_end, as `ranges.cut` takes them; and supplemental.

    `has_map` says whether a label map gave the order of the task's labels.
    """

    task: Task
    folder: Path
    table: pd.DataFrame
    has_map: bool


def read_index(data: PathLike) -> Index:
    """Read an index file, a folder that holds one, or a folder that holds a folder for each sign."""
    with blaming(data):
        Path(data).stat()
    folder = Path(data) if Path(data).is_dir() else Path(data).parent
    if sheets := find_sheets(Path(data)):
        clips, task, used = _read_sheets(sheets, folder)
    else:
        table, used = list_folders(folder, read_label_map(folder, "signs"))
        with blaming(folder):
            clips, task = _clips(table).assign(path=table.path, supplemental=False), "signs"
    mapped = read_label_map(folder, task)
    logger.info("%s: read %s.", data, used + f". The order of the labels is that of {LABEL_MAPS[task]}" * bool(mapped))
    clips = clips.assign(signer=_one_spelling(clips.signer)).reset_index(drop=True)
    if task == "signs":
        return Index(Signs(list_signs(clips.label, mapped, folder)), folder, clips, bool(mapped))
    clips["label"] = [spell(phrase, mapped) for phrase in clips.label]
    return Index(Phrases(list_characters(clips.label, mapped, folder)), folder, clips, bool(mapped))


def _read_sheets(sheets: list[Sheet], folder: Path) -> tuple[pd.DataFrame, str, str]:
    """The clips, the name of their task, and which files and columns were used."""
    if not any(sheet.split == "val" for sheet in sheets):
        # train.csv is also the usual name of a whole index, from which validation clips are still to be drawn.
        sheets = [replace(sheet, split="") if sheet.split == "train" else sheet for sheet in sheets]
    parts: list[pd.DataFrame] = []
    tasks, used, unused = set(), [], []
    for sheet in sheets:
        with blaming(sheet.path.parent / sheet.name):
            places = choose_columns(sheet.cells)
            table = sheet.cells.iloc[:, list(places.values())].set_axis(list(places), axis=1)
            clips = _clips(table, sheet.split).assign(supplemental=sheet.name == _SUPPLEMENTAL_INDEX and bool(parts))
        parts.append(clips.assign(place=f"{sheet.path.parent / sheet.name}: line " + clips.index.astype(str)))
        tasks.add("phrases" if "phrase" in places else "signs")
        for role, at in places.items():
            name = sheet.cells.columns[at]
            used.append(name if name == role else f"{name} (as {role})")
        unused += [name for at, name in enumerate(sheet.cells.columns) if name and at not in places.values()]
        extra = folder / _SUPPLEMENTAL_INDEX
        if "phrase" in places and extra.exists() and extra not in [each.path for each in sheets]:
            sheets += read_sheets(extra)  # which this loop then reaches
    files = " and ".join(sheet.name for sheet in sheets)
    if len(tasks) > 1:
        raise InputError(f"{folder}: of {files}, one lists signs and another phrases")
    clips = pd.concat(parts, ignore_index=True)
    main = clips[~clips.supplemental]
    if not (split := with_splits_of_paths(main)).equals(main.split):
        clips.loc[main.index, "split"] = split
        used.append("the folders in the paths (as split)")
    _check_repeats(clips)
    tables = [path for path in visible(folder) if path.suffix.lower() in INDEX_SUFFIXES]
    skipped = [path.name for path in tables if path not in [sheet.path for sheet in sheets]]
    lists = {f"{files}, with": used, "Columns not used:": unused, "Tables not used:": skipped}
    report = ". ".join(f"{title} {_some(names)}" for title, names in lists.items() if names)
    return clips.drop(columns="place"), tasks.pop(), report


def _clips(table: pd.DataFrame, split_of_file: str = "") -> pd.DataFrame:
    def column(name: str) -> pd.Series:
        return table.get(name, pd.Series("", table.index, dtype=str)).str.strip()

    def refuse(wrong: pd.Series, cause: str) -> None:
        if wrong.any():
            raise InputError(f"line {wrong.idxmax()}: {cause}")

    if table.empty:
        raise InputError("it lists no clips")
    for name in table:
        refuse(column(name).isin(ERROR_CODES), f"the {name} is a spreadsheet's error, such as #N/A")
    label_column = "phrase" if "phrase" in table else "sign"
    clips = pd.DataFrame(
        {
            "path": column("path").str.replace("\\", "/"),
            "sequence_id": column("sequence_id").map(as_id),
            # A phrase's spaces are spelled, even at its ends.
            "label": table.phrase if "phrase" in table else column("sign").map(cache(as_name)),
            "signer": column("participant_id")
            .map(cache(lambda cell: as_id(as_name(cell))))
            .replace(list(_NO_SIGNER), ""),
            "split": column("split").map(split_named) if "split" in table else split_of_file,
            "source_video": column("source_video"),
        }
    )
    refuse(clips.path == "", "the path is empty")
    refuse(clips.label == "", f"the {label_column} is empty")
    if split_of_file in ("val", "test"):
        refuse(clips.split != split_of_file, f"the file or sheet is named as {split_of_file}, and the split is another")
    named = clips.signer.map(split_named)
    refuse(named.isin(["train", "test"]) & (named != clips.split), "the signer is the name of a split")
    named = clips.label.map(split_named)
    if "split" not in table and (named != "").all() and named.nunique() > 1:
        raise InputError(f"each {label_column} is the name of a split; add a column split to say that this is meant")
    return clips.join(read_ranges(table))


def _check_repeats(clips: pd.DataFrame) -> None:
    """Also gives each file one path, so that `a` and `./a` are seen to be the same."""
    paths = clips.path.map(posixpath.normpath)
    clips["path"] = clips.path.groupby(paths).transform("first")
    if (repeated := clips.duplicated(["path", "sequence_id", "frame_start", "frame_end"])).any():
        raise InputError(f"{clips.place[repeated.idxmax()]}: this clip is listed twice")
    key = ["path", "sequence_id"]
    for (path, _), parts in clips[clips.duplicated(key, keep=False)].groupby(key):
        if shares_test_frames(parts.itertuples()):
            raise InputError(f"{parts.place.iloc[-1]}: a test clip and another clip share frames of {path}")


def _one_spelling(signers: pd.Series) -> pd.Series:
    """Ann and ann are one person. If they are two, a score on unseen signers is still true."""
    spellings = signers.groupby(signers.map(loosely)).transform("min")
    if merged := sorted(
        {f"{other} as {name}" for other, name in zip(signers, spellings, strict=True) if other != name}
    ):
        logger.warning("Signers whose names differ only by case or a full stop are one person: read %s.", _some(merged))
    return spellings


def _some(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:12]) + f" and {len(names) - 12:,} more" * (len(names) > 12)
