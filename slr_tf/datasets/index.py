"""A data set's clips, with their labels, signers and splits, whatever they were read from."""

import logging
import os
import posixpath
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pandas as pd

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.files import PathLike
from slr_tf.core.options import NO_OPTIONS, DataOptions
from slr_tf.core.text import as_name, loosely
from slr_tf.datasets.archives import unpacked
from slr_tf.datasets.folders import list_folders
from slr_tf.datasets.hand_order import layout_of_two_hands
from slr_tf.datasets.index_columns import by_role, choose_columns, role_named, tasks_of
from slr_tf.datasets.index_files import Sheet, find_sheets, list_tables, read_sheets, visible
from slr_tf.datasets.label_maps import read_label_map, task_for
from slr_tf.datasets.path_splits import with_splits_of_paths
from slr_tf.datasets.ranges import read_ranges, shares_test_frames
from slr_tf.datasets.split_names import split_named
from slr_tf.datasets.unlabelled import check_set_apart
from slr_tf.readers.layouts import parse_layout
from slr_tf.readers.text import as_id
from slr_tf.tasks import DEFAULT_TASK, TASKS, Task

logger = logging.getLogger(__name__)

# What pandas, R and databases write in an empty cell.
_NO_SIGNER = ("NA", "N/A", "n/a", "nan", "NaN", "NULL", "null", "None", "-")
_SPREADSHEET_ERRORS = ("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A")
# Where the files of an index may be, in order of preference.
_BASES = ("", "videos/", "../videos/", "../")


@dataclass(frozen=True)
class Index:
    """`table` has a row per clip: path, sequence_id, label, signer, split and source_video, which are text and empty
    where the index does not say; frame_start and frame_end, as `spans.cut` takes them; and supplemental.

    `has_map` says whether a label map gave the order of the task's labels. `options` say how to read the clips.
    """

    task: Task
    folder: Path
    table: pd.DataFrame
    has_map: bool
    options: DataOptions = NO_OPTIONS


def read_index(data: PathLike, options: DataOptions = NO_OPTIONS, *, may_have_one_sign: bool = False) -> Index:
    """Read an index file, a folder that holds one, a folder that holds a folder for each sign, or a zip of one.

    A single folder of clips is more often a mistake than a sign, so it is refused unless `may_have_one_sign`.
    """
    if options.layout is not None:
        parse_layout(options.layout)
    with blaming(data):
        Path(data).stat()
    data = unpacked(data)
    unlabelled: list[Sheet] = []
    sheets = find_sheets(Path(data), unlabelled, options) or _sheets_of_splits(Path(data), unlabelled, options)
    folder, kind = sheets[0].path.parent if sheets else Path(data), DEFAULT_TASK
    if Path(data).is_dir() and all(sheet.is_partial for sheet in sheets):
        # Beside a folder for each sign, a table or a stack of samples was made from those.
        with suppress(InputError) if sheets else nullcontext():
            cells, used = list_folders(folder, read_label_map(folder, kind), options.pictures, may_have_one_sign)
            sheets = []
    if faulty := [sheet for sheet in sheets if sheet.fault]:
        raise InputError(f"{faulty[0].path}: {faulty[0].fault}")
    _check_options_apply(options, sheets, data)
    if sheets:
        table, kind, used = _read_sheets(sheets, unlabelled, folder, options)
    else:
        with blaming(folder):
            table = _read_cells(cells, kind, folder).assign(path=cells.path, supplemental=False)
    if mapped := read_label_map(folder, kind):
        used += f". The order of the labels is that of {kind.label_map}"
    logger.info("%s: read %s.", data, used)
    labels = table.label.map(cache(lambda text: kind.spell(text, mapped)))
    table = table.assign(label=labels, signer=_one_spelling(table.signer)).reset_index(drop=True)
    task = task_for(kind, labels, mapped, folder)
    layout = options.layout or layout_of_two_hands(folder, list(table.path.unique()), options)
    return Index(task, folder, table, bool(mapped), replace(options, layout=layout))


def _sheets_of_splits(folder: Path, unlabelled: list[Sheet], options: DataOptions) -> list[Sheet]:
    """ASL Citizen keeps its index in splits/, and INCLUDE in Train_Test_Split/."""
    inner = [path for path in visible(folder) if "split" in path.name.lower() and path.is_dir()]
    sheets = find_sheets(inner[0], unlabelled, options) if len(inner) == 1 else []
    return [sheet for sheet in sheets if not sheet.is_partial]


def _check_options_apply(options: DataOptions, sheets: list[Sheet], data: PathLike) -> None:
    for role, name in options.columns.items():
        if not any(role_named(role) in sheet.cells for sheet in sheets):
            raise InputError(f"{data}: it has no index with a column {name}, which --columns names")
    if options.tier and not any(sheet.path.suffix.lower() == ".eaf" for sheet in sheets):
        raise InputError(f"{data}: --tier is for ELAN's .eaf files, and none of those is its index")


def _base_of(paths: pd.Series, folder: Path) -> str:
    """What to put before the paths of an index that has none of its files where it says."""
    bases = (base for base in _BASES if any(os.path.exists(folder / base / path) for path in paths if path))
    return next(bases, "")


def _read_sheets(
    sheets: list[Sheet], unlabelled: list[Sheet], folder: Path, options: DataOptions
) -> tuple[pd.DataFrame, type[Task], str]:
    """The table of clips, their task, and which files and columns were used."""
    if not any(sheet.split == "val" for sheet in sheets):
        # train.csv is also the usual name of a whole index, from which validation clips are still to be drawn.
        sheets = [replace(sheet, split="") if sheet.split == "train" else sheet for sheet in sheets]
    parts: list[pd.DataFrame] = []
    kinds, used, unused = set(), [], []
    for sheet in sheets:
        with blaming(source := sheet.path.parent / sheet.name):
            places = choose_columns(sheet.cells)
            (kind,) = tasks_of(places)
            cells = by_role(sheet.cells, places)
            paths = cells.path.str.strip().str.replace("\\", "/")
            if base := _base_of(paths, folder):
                used.append(f"the files in {base}")
            cells = cells.assign(path=paths.where(paths == "", base + paths))
            rows = _read_cells(cells, kind, folder, sheet.split, options.fps)
        is_supplemental = sheet.name in [each.supplemental_index for each in TASKS.values()] and bool(parts)
        parts.append(rows.assign(supplemental=is_supplemental, place=f"{source}: line " + rows.index.astype(str)))
        kinds.add(kind)
        for role, at in places.items():
            name = sheet.cells.columns[at]
            used.append(name if name == role else f"{name} (as {role})")
        unused += [name for at, name in enumerate(sheet.cells.columns) if name and at not in places.values()]
        extra = kind.supplemental_index and folder / kind.supplemental_index
        if extra and extra.exists() and extra not in [each.path for each in sheets]:
            sheets += read_sheets(extra, options)  # which this loop then reaches
    names = [f"{sheet.name} ({sheet.form.description})" if sheet.form else sheet.name for sheet in sheets]
    files = " and ".join(names) if len(names) < 5 else _some(names)
    if len(kinds) > 1:
        first, second, *_ = (name for name, each in TASKS.items() if each in kinds)
        raise InputError(f"{folder}: of {files}, one lists {first} and another {second}")
    table = pd.concat(parts, ignore_index=True)
    main = table[~table.supplemental]
    if not (split := with_splits_of_paths(main)).equals(main.split):
        table.loc[main.index, "split"] = split
        used.append("the folders in the paths (as split)")
    _check_repeats(table)
    for sheet in unlabelled:
        with blaming(folder / sheet.name):
            check_set_apart(sheet.cells, table, folder, options.fps)
    notes = {sheet.path: " (it lists test clips without labels)" for sheet in unlabelled}
    others = [path for path in list_tables(folder) if path not in [sheet.path for sheet in sheets]]
    skipped = [path.name + notes.get(path, "") for path in others]
    lists = {f"{files}, with": used, "Columns not used:": unused, "Tables not used:": skipped}
    report = ". ".join(f"{title} {_some(names)}" for title, names in lists.items() if names)
    return table.drop(columns="place"), kind, report


def _read_cells(
    cells: pd.DataFrame, kind: type[Task], folder: Path, split_of_file: str = "", fps: float | None = None
) -> pd.DataFrame:
    """Rows of `Index.table`, from cells whose columns are named by their roles."""

    def column(name: str) -> pd.Series:
        return cells.get(name, pd.Series("", cells.index, dtype=str)).str.strip()

    def refuse(wrong: pd.Series, cause: str) -> None:
        if wrong.any():
            raise InputError(f"line {wrong.idxmax()}: {cause}")

    if cells.empty:
        raise InputError("it lists no clips")
    for name in cells:
        refuse(column(name).isin(_SPREADSHEET_ERRORS), f"the {name} is a spreadsheet's error, such as #N/A")
    signers = column("participant_id").map(cache(lambda cell: as_id(as_name(cell))))
    rows = pd.DataFrame(
        {
            "path": column("path"),
            "sequence_id": column("sequence_id").map(as_id),
            "label": cells[kind.column] if kind.keeps_spaces else column(kind.column).map(cache(kind.spell)),
            "signer": signers.replace(list(_NO_SIGNER), ""),
            "split": column("split").map(split_named) if "split" in cells else split_of_file,
            "source_video": column("source_video"),
        }
    )
    refuse(rows.path == "", "the path is empty")
    refuse(rows.label == "", f"the {kind.column} is empty")
    if split_of_file in ("val", "test"):
        refuse(rows.split != split_of_file, f"the file or sheet is named as {split_of_file}, and the split is another")
    named = rows.signer.map(split_named)
    refuse(named.isin(["train", "test"]) & (named != rows.split), "the signer is the name of a split")
    named = rows.label.map(split_named)
    if "split" not in cells and (named != "").all() and named.nunique() > 1:
        raise InputError(f"each {kind.column} is the name of a split; add a column split to say that this is meant")
    return rows.join(read_ranges(cells, folder, fps))


def _check_repeats(table: pd.DataFrame) -> None:
    """Also gives each file one path, so that `a` and `./a` are seen to be the same."""
    table["path"] = table.path.groupby(table.path.map(posixpath.normpath)).transform("first")
    key = ["path", "sequence_id"]
    if (repeated := table.duplicated([*key, "frame_start", "frame_end"])).any():
        raise InputError(f"{table.place[repeated.idxmax()]}: this clip is listed twice")
    for (path, _), parts in table[table.duplicated(key, keep=False)].groupby(key):
        if shares_test_frames(parts.itertuples()):
            raise InputError(f"{parts.place.iloc[-1]}: a test clip and another clip share frames of {path}")


def _one_spelling(signers: pd.Series) -> pd.Series:
    """Ann and ann are one person. If they are two, a score on unseen signers is still true."""
    spellings = signers.groupby(signers.map(loosely)).transform("min")
    is_changed = signers != spellings
    if merged := sorted(set(signers[is_changed] + " as " + spellings[is_changed])):
        logger.warning("Signers whose names differ only by case or a full stop are one person: read %s.", _some(merged))
    return spellings


def _some(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:12]) + (f" and {len(names) - 12:,} more" if len(names) > 12 else "")
