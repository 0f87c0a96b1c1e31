"""Parquet and CSV files behind one interface, and their columns as NumPy arrays."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from numpy.typing import NDArray

from slr_tf.core.errors import InputError
from slr_tf.readers.checks import warn_unread
from slr_tf.readers.text import as_id, column_name, read_delimited

TOTAL = re.compile(r"\s*(grand )?totals?:?\s*", re.IGNORECASE)
_NUMBERS = {pa.from_numpy_dtype(kind): np.dtype(kind) for kind in ("f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2")}


class Table(ABC):
    """Of the columns in `header`, only `names` are known. Those are in lower case, whatever they are in the file."""

    header: Sequence[str]
    names: Collection[str]
    group_sizes: list[int]

    @abstractmethod
    def read(self, names: Sequence[str], group: int | None = None) -> dict[str, pa.ChunkedArray]:
        """Some columns of one group of rows, or of all."""

    def read_complete(self, keys: Sequence[str], others: Sequence[str] = ()) -> dict[str, pa.ChunkedArray]:
        """All rows, of which none may lack one of `keys`."""
        columns = self.read([*keys, *others])
        if blank := [name for name in keys if columns[name].null_count]:
            raise InputError(f"its column {blank[0]} has empty cells")
        return columns


class ParquetTable(Table):
    def __init__(self, source: pa.NativeFile, known: frozenset[str]) -> None:
        # The low-level reader, because `ParquetFile` takes a tenth of a clip's time to describe nested columns.
        self._reader = pq.ParquetReader()
        self._reader.open(source, pre_buffer=False)
        metadata = self._reader.metadata
        self.header = [".".join(path) for path in self._reader.column_paths]
        self.names = self._places = _places(self.header, known)
        self.group_sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
        if "type" in self.names:
            # As a dictionary, which spares one string per row.
            self._reader.open(source, metadata=metadata, read_dictionary=[self._places["type"]], pre_buffer=False)

    def read(self, names: Sequence[str], group: int | None = None) -> dict[str, pa.ChunkedArray]:
        groups = range(len(self.group_sizes)) if group is None else [group]
        table = self._reader.read_row_groups(groups, [self._places[name] for name in names], use_threads=False)
        return dict(zip(names, table.columns, strict=True))


class CsvTable(Table):
    def __init__(self, path: Path, known: frozenset[str]) -> None:
        _, header, delimiter, body = read_delimited(path, lambda names: len(known.intersection(names)))
        self.header = header
        self.names = places = _places(header, known)
        self.group_sizes = []
        if not places or not body.strip():
            return
        wanted = [str(at) for at in places.values()]
        missing = [*pyarrow.csv.ConvertOptions().null_values, "None", " "]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body.strip("\n").encode() + b"\n"),
            pyarrow.csv.ReadOptions(column_names=list(map(str, range(len(header)))), use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, invalid_row_handler=lambda row: "error" if row.text.strip() else "skip"
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()),
                include_columns=wanted,
                null_values=missing,
                strings_can_be_null=True,
            ),
        )
        self._table = table.filter(reduce(pc.or_, map(pc.is_valid, table.columns))).rename_columns(list(places))
        if any(_ends_in_total(self._table[name]) for name in ("sequence_id", "frame") if name in places):
            warn_unread(f"the row of totals at the end of {path}")
            self._table = self._table[:-1]
        self.group_sizes = [self._table.num_rows]

    def read(self, names: Sequence[str], group: int | None = None) -> dict[str, pa.ChunkedArray]:
        return {name: pc.utf8_trim_whitespace(self._table[name]) for name in names}


def _ends_in_total(column: pa.ChunkedArray) -> bool:
    """Whether the last cell is a spreadsheet's "Total". Among named clips of one frame each, it may be one of them."""
    if len(column) < 2 or not TOTAL.fullmatch(str(column[-1])):
        return False
    above = column[:-1].to_pylist()
    are_named_frames = len(set(above)) == len(above) and not all(str(cell).strip().isdecimal() for cell in above)
    return column[-1].as_py() not in above and not are_named_frames


def _places(header: Sequence[str], known: frozenset[str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for at, name in enumerate(map(column_name, header)):
        if name in known and places.setdefault(name, at) != at:
            raise InputError(f"it has two columns named {name}")
    return places


def as_integers(column: pa.ChunkedArray | pa.Array) -> NDArray[np.integer]:
    return _view(column if column.type in _NUMBERS and pa.types.is_integer(column.type) else _cast(column, pa.int64()))


def as_floats(column: pa.ChunkedArray) -> NDArray[np.floating]:
    """NaN where a cell is empty."""
    return _view(column if column.type in _NUMBERS else _cast(column, pa.float64()))


def as_codes(column: pa.ChunkedArray) -> tuple[list[str], NDArray[np.integer]]:
    """The distinct values as text, and each row's position among them."""
    array = column.combine_chunks()
    if not pa.types.is_dictionary(array.type):
        array = array.cast(pa.string()).dictionary_encode()
    return [as_id(str(value)) for value in array.dictionary.to_pylist()], as_integers(array.indices)


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if column.type in (pa.string(), pa.large_string()):
        # No coordinate is large enough for a thousands separator, so a comma is a decimal one.
        column = pc.replace_substring(pc.replace_substring(column, ",", "."), "\N{MINUS SIGN}", "-").cast(pa.float64())
    return column.cast(kind)


def _view(column: pa.ChunkedArray | pa.Array) -> NDArray[Any]:
    # Arrow's own `to_numpy` imports pandas, which would double the time that predicting one file takes.
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    validity, data = column.buffers()
    rows = slice(column.offset, column.offset + len(column))
    values = np.frombuffer(data, _NUMBERS[column.type], rows.stop)[rows]
    if not column.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[rows]
    return np.where(valid.view(bool), values, np.nan)
