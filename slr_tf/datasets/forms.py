"""Data sets whose index is no table of paths and labels. Each form's reader turns one file into such a table."""

import json
import logging
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.options import DataOptions
from slr_tf.datasets.elan import read_eaf
from slr_tf.datasets.index_columns import known_columns, renamer, tasks_of
from slr_tf.readers.array_files import labels_of_stack, load_labels
from slr_tf.readers.checks import DAMAGE, check_file_size, say_once
from slr_tf.readers.landmark_files import SUFFIXES
from slr_tf.readers.sample_tables import read_sample_table
from slr_tf.readers.text import TEXT_SUFFIXES, as_class, read_delimited, read_text
from slr_tf.readers.unread import head
from slr_tf.tasks import DEFAULT_TASK

logger = logging.getLogger(__name__)

_AUTSL_NAME = re.compile(r"(signer\d+)_sample\d+")
_OTHER_LABEL_COLUMNS = ("labels", "letter", "target", "y")


def _samples(path: Path, options: DataOptions) -> pd.DataFrame | None:
    if not (table := read_sample_table(path)):
        return None
    header = list(map(renamer(options.columns), table.others.values()))
    if not tasks_of(known_columns(header)):
        header = [DEFAULT_TASK.column if name.lower() in _OTHER_LABEL_COLUMNS else name for name in header]
    if not tasks_of(known_columns(header)):
        raise InputError(f"of its columns {', '.join(header)}, name the one with the labels: --columns sign=NAME")
    cells = pd.DataFrame([[row[at] for at in table.others] for row in table.rows.values()], list(table.rows), header)
    at = next(at for at, name in enumerate(header) if tasks_of(known_columns([name])))
    lists = [f"{path.stem}_classifier_label.csv", f"{path.stem}_labels.csv"]
    cells.isetitem(at, _named(cells.iloc[:, at], path, lists))
    return _numbered(cells.drop(columns=[name for name in header if name.lower() == "path"]), path)


def _stack(path: Path, options: DataOptions) -> pd.DataFrame | None:
    if not (file := labels_of_stack(path)):
        return None
    with blaming(file.name):
        labels = pd.Series(load_labels(file), dtype=str)
    return _numbered(pd.DataFrame({DEFAULT_TASK.column: _named(labels, path, [])}).rename(lambda row: row + 1), path)


def _wlasl(path: Path, options: DataOptions) -> pd.DataFrame | None:
    """Its ranges are those of the raw downloads, and the files in videos/ are cut already."""
    if not any(key in head(path) for key in (b'"gloss"', b'"instances"')) or b'"frame_id"' in head(path):
        return None
    check_file_size(path)
    with blaming("it is damaged, or not an index in WLASL's form", *DAMAGE):
        rows = [
            (each["video_id"], sign["gloss"], each["signer_id"], each["split"])
            for sign in json.loads(path.read_bytes())
            for each in sign["instances"]
        ]
    cells = pd.DataFrame(
        rows, range(1, len(rows) + 1), ["path", DEFAULT_TASK.column, "participant_id", "split"], object
    )
    cells = cells.fillna("").astype(str)
    files = _files_by_stem(path.parent, ("*", "*/*", "videos/*/*"))
    if not (is_there := cells.path.isin(files)).any():
        raise InputError(f"none of its {len(cells):,} videos is in {path.parent / 'videos'}")
    if not is_there.all():
        missing = cells.path[~is_there]
        logger.warning(
            "%d of the %d videos are missing, such as %s. They are left out.", len(missing), len(cells), missing.iloc[0]
        )
    return cells.assign(path=cells.path.map(files))[is_there]


def _autsl(path: Path, options: DataOptions) -> pd.DataFrame | None:
    """No header: a sample's name, which holds its signer, and its class number."""

    def has_class(cells: Iterable[str]) -> bool:
        return any(as_class(cell).isdecimal() for cell in list(cells)[1:2])

    first, row, delimiter, body = read_delimited(path, has_class, str.strip)
    rows = [row, *([cell.strip(' "') for cell in line.split(delimiter)] for line in body.split("\n"))]
    if not any(row and _AUTSL_NAME.fullmatch(row[0]) for row in rows[:2]):
        return None
    files, cells = _files_by_stem(path.parent, ("*_color.*", "*/*_color.*")), {}
    for line, row in enumerate(rows, first):
        if any(row):
            if not (has_class(row) and _AUTSL_NAME.fullmatch(row[0])):
                raise InputError(f"line {line}: it is not a sample's name and its class, as in signer0_sample1,41")
            name = f"{row[0]}_color"
            cells[line] = files.get(name, f"{name}.mp4"), as_class(row[1]), row[0].partition("_")[0]
    return pd.DataFrame(list(cells.values()), list(cells), ["path", DEFAULT_TASK.column, "participant_id"])


class Form(NamedTuple):
    """`read` gives None for a file of another form. One that `is_partial` lists only its own clips or its video's."""

    description: str
    suffixes: tuple[str, ...]
    read: Callable[[Path, DataOptions], pd.DataFrame | None]
    is_partial: bool


FORMS = (
    Form("a sample per row", TEXT_SUFFIXES, _samples, is_partial=True),
    Form("a stack of samples", (".npy",), _stack, is_partial=True),
    Form("ELAN annotations", (".eaf",), read_eaf, is_partial=True),
    Form("WLASL's form", (".json",), _wlasl, is_partial=False),
    Form("AUTSL's form", TEXT_SUFFIXES, _autsl, is_partial=False),
)


def _numbered(cells: pd.DataFrame, path: Path) -> pd.DataFrame:
    """As `read_clips` numbers the samples of a file."""
    return cells.assign(path=path.name, sequence_id=[str(number + 1) for number in range(len(cells))])


def _files_by_stem(folder: Path, patterns: tuple[str, ...]) -> dict[str, str]:
    """Of several files with one name, that in videos/ is taken, and not the raw download."""
    files = sorted(file for pattern in patterns for file in folder.glob(pattern) if file.suffix.lower() in SUFFIXES)
    paths = sorted((file.relative_to(folder) for file in files), key=lambda path: path.parts[0] == "videos")
    return {path.stem: path.as_posix() for path in paths}


def _named(labels: pd.Series, path: Path, lists: list[str]) -> pd.Series:
    """Class numbers become names, if one of `lists` or a usual file beside `path` gives them."""
    labels, beside = labels.map(as_class), {file.name.lower(): file for file in path.parent.iterdir()}
    files = [beside[name] for name in (*map(str.lower, lists), "label_map.json", "labels.txt") if name in beside]
    if not (files and labels.str.isdecimal().all()):
        return labels
    with blaming(files[0].name, *DAMAGE, AttributeError):
        names = _read_names(files[0])
    if unnamed := sorted(set(labels) - names.keys()):
        raise InputError(f"{files[0].name} has no name for the class {unnamed[0]}; classes count from 0")
    say_once(f"The names of the classes are those in {files[0].name}: {min(names)} is {names[min(names)]!r}.")
    return labels.map(names)


def _read_names(file: Path) -> dict[str, str]:
    """By class number, from a name per line, a JSON list, or a JSON map in either direction."""
    if file.suffix.lower() == ".json":
        names = json.loads(read_text(file))
    else:
        names = [line.strip(' "').rstrip(",;") for line in read_text(file).rstrip().split("\n")]
        # A title above the names would shift them all.
        if odd := [name for name in names if re.search("^(#|`|sep=)|[,;\t]", name)]:
            raise InputError(f"it should have one name in each line and nothing else, but it has {odd[0]!r}")
    pairs = list(enumerate(names) if isinstance(names, list) else names.items())
    if isinstance(names, dict) and all(type(number) is int for number in names.values()):
        pairs = [pair[::-1] for pair in pairs]
    return {str(number): str(name) for number, name in pairs}
