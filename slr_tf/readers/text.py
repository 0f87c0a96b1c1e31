"""Finding the table in a delimited text file, and reading its cells as text."""

import csv
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from slr_tf.core.errors import InputError
from slr_tf.readers.checks import check_file_size

TEXT_SUFFIXES = (".csv", ".tsv")
# A title, or Excel's `sep=` line, may stand above the header.
HEADER_LINES = 20
# What a spreadsheet would run. Apostrophes before it are matched too, so that escaping can be undone.
_FORMULA = r"(?!-\d+(?:\.\d+)?$)'*\s*[=+\-@]"
_ESCAPED = re.compile(f"^'(?={_FORMULA})")


def column_name(cell: str) -> str:
    return "_".join(cell.lower().split())


def as_id(cell: str) -> str:
    """pandas and spreadsheets write the whole numbers of a column with a gap as 12.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def as_class(cell: str) -> str:
    """As `as_id`, and NumPy's `savetxt` writes the class 12 as 1.2e+01."""
    if re.fullmatch(r"\d([.,]\d+)?[eE]\+0\d", cell) and (number := float(cell.replace(",", "."))).is_integer():
        return str(int(number))
    return as_id(cell)


def escape_formula(cell: str) -> str:
    return f"'{cell}" if re.match(_FORMULA, cell) else cell


def unescape_formula(cell: str) -> str:
    return _ESCAPED.sub("", cell) if cell.startswith("'") else cell


def read_text(path: Path) -> str:
    check_file_size(path)
    content = path.read_bytes()
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f'line {line} is not UTF-8 text; in a spreadsheet, save the file as "CSV UTF-8"') from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_delimited(
    path: Path, known: Callable[[Iterable[str]], int], rename: Callable[[str], str] = column_name
) -> tuple[int, list[str], str, str]:
    """The header's line number, counted from 1; its names; the delimiter; and the text below the header.

    The header is the line that, split one way or another, has the most column names that are `known`.
    """
    lines = read_text(path).split("\n", HEADER_LINES)
    readings = [
        (number, [rename(cell) for cell in _cells(line, delimiter)], delimiter)
        for number, line in enumerate(lines[:HEADER_LINES], 1)
        for delimiter in ",;\t|"
    ]
    number, names, delimiter = max(readings, key=lambda reading: known(reading[1]))
    return number, names, delimiter, "\n".join(lines[number:])


def _cells(line: str, delimiter: str) -> list[str]:
    with suppress(csv.Error):  # split at the wrong delimiter, a long line is one cell that is past csv's limit
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return []
