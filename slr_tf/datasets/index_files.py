"""Finding a data set's index files, and reading their cells as text."""

import csv
import io
import re
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from slr_tf.core.errors import InputError, SetupError, blaming
from slr_tf.core.options import NO_OPTIONS, DataOptions
from slr_tf.datasets.forms import FORMS, Form
from slr_tf.datasets.index_columns import known_columns, missing_column, renamer, tasks_of
from slr_tf.datasets.split_names import SPLITS, split_mentioned, split_named, without_split
from slr_tf.readers.checks import DAMAGE, check_file_size
from slr_tf.readers.landmark_files import SUFFIXES
from slr_tf.readers.text import HEADER_LINES, TEXT_SUFFIXES, read_delimited, unescape_formula
from slr_tf.readers.unread import why_unread

MAX_CLIPS = 5_000_000
INDEX_SUFFIXES = (*TEXT_SUFFIXES, ".xlsx")
UNREAD_SUFFIXES = (".json", ".jsonl", ".xls", ".ods", ".parquet")
_FORM_SUFFIXES = {suffix for form in FORMS for suffix in form.suffixes} - set(INDEX_SUFFIXES)


@dataclass(frozen=True)
class Sheet:
    """A table of clips. `cells` has the file's own header and line numbers, and is text: "NA" and "007" are labels.

    `split` is the one that the name of the file or of the worksheet gives, or "".
    `form` is set if the table was made from a file of another form.
    """

    path: Path
    name: str
    split: str
    cells: pd.DataFrame
    form: Form | None = None
    fault: str = ""  # of a partial form, which matters only if nothing else lists the clips

    @property
    def is_partial(self) -> bool:
        return bool(self.form and self.form.is_partial)


class NoIndexError(InputError):
    """The file is a table of something else, with this header."""

    def __init__(self, path: Path, header: list[str]) -> None:
        shown = ", ".join(header)[:200]
        advice = f" (--columns {missing_column(header)}=NAME reads another column as that)"
        super().__init__(f"{path}: it has no column {missing_column(header)}; its header is {shown!r}{advice}")
        self.header = header


def find_sheets(data: Path, unlabelled: list[Sheet], options: DataOptions) -> list[Sheet]:
    """The index that `data` is or holds, with the files of its other splits. Nothing if a folder holds no index.

    A file that lists test clips without their labels is added to `unlabelled` instead.
    """
    folder = data if data.is_dir() else data.parent
    if not data.is_dir() or (folder / "train.csv").exists():
        main = folder / "train.csv" if data.is_dir() else data
        sheets = read_sheets(main, options)
        if not (own_split := split_mentioned(main.stem)):
            return sheets
        candidates = list_tables(folder, (*INDEX_SUFFIXES, main.suffix.lower()))
        for split in (each for each in SPLITS if each != own_split):
            paths = [path for path in candidates if split_mentioned(path.stem) == split]
            alike = [path for path in paths if without_split(path.stem) == without_split(main.stem)]
            same_kind = [path for path in alike if path.suffix == main.suffix]
            found = list(_indexes(same_kind or alike or (paths if data.is_dir() else []), unlabelled, options))
            _check_one_file(found)
            sheets += found
        return sheets
    sheets = list(_indexes(list_tables(folder), unlabelled, options))
    if all(sheet.is_partial for sheet in sheets):
        sheets += _indexes(list_tables(folder, _FORM_SUFFIXES), unlabelled, options)
    if whole := [sheet for sheet in sheets if not sheet.is_partial]:
        sheets = whole
        by_split = [split_mentioned(path.stem) for path in {sheet.path for sheet in sheets}]
        if not all(by_split) or len(set(by_split)) < len(by_split):
            _check_one_file(sheets)
    return sorted(sheets, key=lambda sheet: ("", *SPLITS).index(sheet.split))


def read_sheets(
    path: Path, options: DataOptions = NO_OPTIONS, lacks: Callable[[Iterable[str]], object] = missing_column
) -> list[Sheet]:
    """The table of a text file, each worksheet whose header `lacks` nothing, or a file of one of the `FORMS`."""
    rename, suffix = renamer(options.columns), path.suffix.lower()
    with blaming(path, csv.Error, *DAMAGE):
        if suffix not in INDEX_SUFFIXES:
            if sheets := _read_form(path, options):
                return sheets
            if suffix in (*UNREAD_SUFFIXES, *SUFFIXES) or why_unread(path):
                raise InputError(_why_no_index(path))
        tables = _read_workbook(path, rename) if suffix == ".xlsx" else {"": _read_text(path, rename, lacks)}
        indexes = {title: _cells(*table) for title, table in tables.items() if not lacks(table[0])}
        if len(indexes) > 1 and not all(map(split_mentioned, indexes)):
            raise InputError(f"its sheets {' and '.join(indexes)} list clips; keep one, or name each as a split")
        if not indexes and (sheets := _read_form(path, options)):
            return sheets
    if not indexes:
        raise NoIndexError(path, max((header for header, _ in tables.values()), key=_known, default=[]))
    splits = {title: split_mentioned(title) or split_mentioned(path.stem) for title in indexes}
    return [
        Sheet(path, f"{path.name}, sheet {title}" if len(tables) > 1 else path.name, splits[title], cells)
        for title, cells in indexes.items()
    ]


def _read_form(path: Path, options: DataOptions) -> list[Sheet]:
    for form in (form for form in FORMS if path.suffix.lower() in form.suffixes):
        try:
            if (cells := form.read(path, options)) is not None:
                return [Sheet(path, path.name, split_mentioned(path.stem), cells.astype(str), form)]
        except InputError as error:
            if isinstance(error, SetupError) or not form.is_partial:
                raise
            return [Sheet(path, path.name, split_mentioned(path.stem), pd.DataFrame(), form, str(error))]
    return []


def _why_no_index(path: Path) -> str:
    if path.suffix.lower() in UNREAD_SUFFIXES:
        cause = f"a {path.suffix} index is not read{', unless in the form of WLASL' * (path.suffix == '.json')}"
        return f"{cause}; save it as one of {', '.join(INDEX_SUFFIXES)}"
    return why_unread(path) or "it has no labels; name an index, or a folder with a folder of clips for each sign"


def visible(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "~$", "__MACOSX")))


def list_tables(folder: Path, suffixes: Container[str] = INDEX_SUFFIXES) -> list[Path]:
    return [path for path in visible(folder) if path.suffix.lower() in suffixes and path.is_file()]


def _indexes(paths: list[Path], unlabelled: list[Sheet], options: DataOptions) -> Iterator[Sheet]:
    for path in paths:
        if path.suffix.lower() not in INDEX_SUFFIXES:
            with blaming(path, *DAMAGE):
                yield from _read_form(path, options)
            continue
        try:
            yield from read_sheets(path, options)
        except NoIndexError as error:
            split = split_named(re.sub("labels?|list|index|metadata", "", path.stem.lower()))
            if split == "test" and not _lacks_path(error.header):
                unlabelled += read_sheets(path, options, _lacks_path)
            elif split:  # the clips that it sets apart might be trained on
                raise InputError(f"{error}. Its name is that of a split, so correct it or move it away") from None


def _lacks_path(header: Iterable[str]) -> bool:
    return "path" not in known_columns(header)


def _check_one_file(sheets: list[Sheet]) -> None:
    if len(paths := sorted({sheet.path for sheet in sheets})) > 1:
        raise InputError(f"{paths[0].parent}: both {paths[0].name} and {paths[1].name} list clips; name the one to use")


_Table = tuple[list[str], dict[int, list[str]]]


def _known(header: Iterable[str]) -> int:
    return len(known_columns(header))


def _read_workbook(path: Path, rename: Callable[[str], str]) -> dict[str, _Table]:
    check_file_size(path)
    tables = {}
    for title, sheet in pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="openpyxl").items():
        rows = sheet.fillna("#VALUE!").to_numpy().tolist()  # pandas reads each of Excel's errors as NaN
        rows = rows or [[]]
        first = 1 + rows.index(header := max(rows[:HEADER_LINES], key=lambda row: _known(map(rename, row))))
        tables[title] = list(map(rename, header)), dict(enumerate(rows[first:], first + 1))
    return tables


def _read_text(path: Path, rename: Callable[[str], str], lacks: Callable[[Iterable[str]], object]) -> _Table:
    first, header, delimiter, body = read_delimited(path, _known, rename)
    if lacks(header):
        return header, {}
    if body.count("\n") > MAX_CLIPS:
        raise InputError(f"it is past the limit of {MAX_CLIPS:,} clips")

    def parse(skip_spaces: bool) -> dict[int, list[str]]:
        reader = csv.reader(io.StringIO(body), delimiter=delimiter, strict=skip_spaces, skipinitialspace=skip_spaces)
        try:
            return {first + reader.line_num: list(map(unescape_formula, row)) for row in reader}  # noqa: B035
        except csv.Error as error:
            raise InputError(f"line {first + reader.line_num}: its quotes are broken ({error})") from None

    rows = parse(skip_spaces=True)
    if any(kind.keeps_spaces for kind in tasks_of(known_columns(header))):
        # A phrase's first space is spelled, unless it stands before a quote or after every separator of its row.
        for line, row in parse(skip_spaces=False).items():
            spaced = [cell for cell in row[1:] if cell.startswith(" ")]
            if 0 < len(spaced) < len(row) - 1 and not any(cell.lstrip().startswith('"') for cell in spaced):
                rows[line] = row
    return header, rows


def _cells(header: list[str], rows: dict[int, list[str]]) -> pd.DataFrame:
    width = max(at for at, name in enumerate(header, 1) if name)
    if long := [line for line, row in rows.items() if any(map(str.strip, row[width:]))]:
        raise InputError(f"line {long[0]}: it has more cells than the header; quote text that holds a separator")
    # Files that were joined end to end repeat their header.
    rows = {line: row for line, row in rows.items() if any(map(str.strip, row)) and row != header}
    return pd.DataFrame([(row + [""] * width)[:width] for row in rows.values()], list(rows), header[:width], dtype=str)
