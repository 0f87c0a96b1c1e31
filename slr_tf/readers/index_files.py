"""An index file as a table of text, with the columns that this library knows."""

import csv
import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pandas as pd

from slr_tf.errors import InputError, blaming
from slr_tf.readers.checks import DAMAGE, check_file_size
from slr_tf.readers.text import HEADER_LINES, TEXT_SUFFIXES, column_name, read_delimited

MAX_CLIPS = 5_000_000
# Each column's names, in order of preference.
_NAMES = {
    "path": ("path", "file", "filename", "file_name", "filepath", "file_path", "video"),
    "sign": ("sign", "label", "gloss"),
    "phrase": ("phrase",),
    "sequence_id": ("sequence_id",),
    "participant_id": ("participant_id", "signer", "signer_id"),
    "split": ("split",),
}


def find_index(folder: Path) -> Path | None:
    """train.csv, or else the folder's only table of paths and labels."""
    if (folder / "train.csv").exists():
        return folder / "train.csv"
    found = []
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in (*TEXT_SUFFIXES, ".xlsx") and not path.name.startswith((".", "~$")):
            with suppress(_NoIndexError):
                _read_cells(path)
                found.append(path)
    if len(found) > 1:
        raise InputError(f"{folder}: both {found[0].name} and {found[1].name} list clips; name the one to use")
    return found[0] if found else None


def read_index_file(path: Path) -> pd.DataFrame:
    """Indexed by line number. Every cell is text: "NA", "nan" and "007" are labels."""
    try:
        header, rows = _read_cells(path)
    except _NoIndexError as error:
        raise InputError(f"{path}: {error}") from error
    with blaming(path):
        width = max(at for at, name in enumerate(header, 1) if name)
        if long := [line for line, row in rows.items() if any(map(str.strip, row[width:]))]:
            raise InputError(f"line {long[0]}: it has more cells than the header; quote text that holds a separator")
        columns = {}
        for column, names in _NAMES.items():
            if name := next((name for name in names if name in header), None):
                if header.count(name) > 1:
                    raise InputError(f"it has two columns named {name}")
                at = header.index(name)
                columns[column] = [row[at] if at < len(row) else "" for row in rows.values()]
    return pd.DataFrame(columns, list(rows), dtype=str)


class _NoIndexError(Exception):
    """The file is a table of something else."""


def _known(header: Iterable[str]) -> int:
    return sum(not set(names).isdisjoint(header) for names in _NAMES.values())


def _check_header(header: list[str]) -> None:
    for wanted in (_NAMES["path"], _NAMES["sign"] + _NAMES["phrase"]):
        if set(wanted).isdisjoint(header):
            raise _NoIndexError(f"it has no column {wanted[0]}; its header is {', '.join(header)[:200]!r}")


def _read_cells(path: Path) -> tuple[list[str], dict[int, list[str]]]:
    with blaming(path, csv.Error, *DAMAGE):
        if path.suffix.lower() == ".xlsx":
            check_file_size(path)
            sheet = pd.read_excel(path, header=None, dtype=str, na_filter=False, engine="openpyxl").to_numpy().tolist()
            headers = [list(map(column_name, row)) for row in sheet[:HEADER_LINES]] or [[]]
            first = 1 + headers.index(header := max(headers, key=_known))
            _check_header(header)
            rows = dict(enumerate(sheet[first:], first + 1))
        else:
            first, header, delimiter, body = read_delimited(path, _known)
            _check_header(header)
            if body.count("\n") > MAX_CLIPS:
                raise InputError(f"it is past the limit of {MAX_CLIPS:,} clips")
            reader = csv.reader(io.StringIO(body), delimiter=delimiter, strict=True)
            rows = {first + reader.line_num: row for row in reader}  # noqa: B035
    return header, {line: row for line, row in rows.items() if any(map(str.strip, row))}
