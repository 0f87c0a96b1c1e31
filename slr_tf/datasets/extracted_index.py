"""The index and label map that `extract` writes, which users edit and later extractions add to."""

import logging
import re
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from slr_tf.core.errors import InputError, blaming, load_versioned
from slr_tf.core.files import check_replaceable, write_text
from slr_tf.core.text import loosely
from slr_tf.datasets.index_columns import choose_columns, known_columns
from slr_tf.datasets.index_files import NoIndexError, read_sheets
from slr_tf.datasets.kaggle_layout import write_index
from slr_tf.datasets.label_maps import read_label_map
from slr_tf.readers.spans import FIRST, LAST
from slr_tf.tasks import Task

logger = logging.getLogger(__name__)

CLIPS = "extracted_landmarks"
_LEDGER = f"{CLIPS}/sources.json"
_FORMAT_VERSION = 1


class Entry(BaseModel):
    """A clip as its source last gave it. Where the index differs from `cells`, the user has edited it."""

    source: str  # the folder or index that was extracted, relative to the output folder
    video: str  # likewise
    frames: tuple[int, int] = (FIRST, LAST)
    cells: dict[str, str]

    @property
    def path(self) -> str:
        return self.cells["path"]


class _Ledger(BaseModel):
    format_version: int = _FORMAT_VERSION
    entries: list[Entry]


class ExtractedIndex:
    """What a folder holds from earlier extractions. Raises InputError if it holds something else."""

    def __init__(self, root: Path, kind: type[Task]) -> None:
        self.root, self.kind = root, kind
        self.header = ["path", "source_video", "participant_id", "sequence_id", kind.column]
        self.places = {role: at for at, role in enumerate(self.header)}
        self.rows: list[dict[int, str]] = []
        self.entries: list[Entry] = []
        check_replaceable(root / "train.csv", _is_extracted)
        check_replaceable(root / kind.label_map, lambda _: (root / CLIPS).exists())
        self.mapped = read_label_map(root, kind)
        if (root / _LEDGER).exists():
            with blaming(root / _LEDGER, ValueError, AttributeError):
                content = load_versioned((root / _LEDGER).read_bytes(), _FORMAT_VERSION)
                self.entries = _Ledger.model_validate(content).entries
        if (root / "train.csv").exists() and (root / "train.csv").stat().st_size:
            self._read_rows(root / "train.csv")
        else:
            self._append(self.entries)

    def update(self, source: str, entries: list[Entry]) -> pd.DataFrame:
        """Bring one source's clips up to date on disk, and return the whole index."""
        labels_before = self._labels() | {old.cells.get(self.kind.column, "") for old in self.entries}
        paths = {entry.path for entry in entries}
        related = {old.source for old in self.entries if old.path in paths}
        # A source that has the same files, and is no longer where it was, is this one.
        sources = {source, *(each for each in related if not (each and (self.root / each).exists()))}
        by_path = {old.path: old for old in self.entries}
        by_video = {(old.video, old.frames): old for old in self.entries}
        by_name = {(old.cells["source_video"], old.frames): old for old in self.entries if old.source in sources}
        rows = {self._get(row, "path"): row for row in self.rows}
        new, matched = [], set()
        for entry in entries:
            old = by_path.get(entry.path) or by_video.get((entry.video, entry.frames))
            old = old or by_name.get((entry.cells["source_video"], entry.frames))
            row = rows.get(entry.path) or (rows.get(old.path) if old else None)
            matched.add(old.path if old else None)
            if row:
                self._refresh(row, old or entry, entry)
            elif not old:  # else the user has deleted the row
                new.append(entry)
        unmatched = [old for old in self.entries if old.path not in matched]
        gone = {
            old.path
            for old in unmatched
            if old.source in sources or (old.source in related and not (self.root / old.video).exists())
        }
        self.entries = [old for old in unmatched if old.path not in gone] + entries
        self.rows = [row for row in self.rows if self._get(row, "path") not in gone]
        self._append(new)
        if gone:
            logger.warning("Removed %d clips, with their landmarks, that this source no longer gives.", len(gone))
        return self._write(labels_before - self._labels())

    def _read_rows(self, path: Path) -> None:
        (sheet,) = read_sheets(path)
        with blaming(path):
            self.header, self.places = list(sheet.cells.columns), choose_columns(sheet.cells)
            if self.kind.column not in self.places:
                raise InputError(f"it has no column {self.kind.column}, so these {self.kind.name} need another folder")
        self.rows = [dict(enumerate(row)) for row in sheet.cells.to_numpy().tolist()]
        if not (self.root / _LEDGER).exists():
            # Its source is unknown until an extraction finds one of these clips again.
            known = [{role: self._get(row, role) for role in ("path", "source_video")} for row in self.rows]
            self.entries = [Entry(source="", video="", cells=cells) for cells in known if _is_clip(cells["path"])]

    def _get(self, row: dict[int, str], role: str) -> str:
        return row.get(self.places.get(role, -1), "")

    def _set(self, row: dict[int, str], role: str, value: str) -> None:
        if value and role not in self.places:
            self.places[role] = len(self.header)
            self.header.append(role)
        if role in self.places:
            row[self.places[role]] = value

    def _refresh(self, row: dict[int, str], old: Entry, entry: Entry) -> None:
        """Take what the source has changed, except in the cells that the user has changed."""
        for role, value in entry.cells.items():
            before, now = old.cells.get(role, ""), self._get(row, role)
            # Whatever was edited, a clip that the source now sets apart is not trained on.
            is_newly_test = role == "split" and value == "test" and before != "test"
            if now == before or is_newly_test:
                self._set(row, role, value)

    def _append(self, entries: list[Entry]) -> None:
        ids = [self._get(row, "sequence_id") for row in self.rows]
        first = max((int(each) for each in ids if each.isdecimal()), default=-1) + 1
        for number, entry in enumerate(entries, first):
            self.rows.append({})
            for role, value in (entry.cells | {"sequence_id": str(number)}).items():
                self._set(self.rows[-1], role, value)

    def _labels(self) -> set[str]:
        texts = {self.kind.spell(self._get(row, self.kind.column), self.mapped) for row in self.rows}
        return {label for text in texts for label in self.kind.units(text)} - {""}

    def _write(self, labels_gone: set[str]) -> pd.DataFrame:
        unsplit = [row for row in self.rows if not self._get(row, "split")]
        if 0 < len(unsplit) < len(self.rows):
            logger.warning("%d clips have no split, while others have. They are marked as train.", len(unsplit))
            for row in unsplit:
                self._set(row, "split", "train")
        table = pd.DataFrame(self.rows, columns=range(len(self.header))).fillna("").set_axis(self.header, axis=1)
        kept, added = list(self.mapped), sorted(self._labels() - set(self.mapped))
        if not self.kind.per_frame:  # an alphabet keeps all its letters, but a class goes with its last clip
            kept = [label for label in kept if label not in labels_gone]
            # Listing Hello beside hello would declare them two signs, which is for the user to do.
            taken = {loosely(label) for label in kept}
            added = [label for key, label in {loosely(each): each for each in added}.items() if key not in taken]
        with blaming(self.root):
            write_index(self.root, table, self.kind((*kept, *added)))
            write_text(self.root / _LEDGER, _Ledger(entries=self.entries).model_dump_json())
            wanted = {entry.path for entry in self.entries} | {self._get(row, "path") for row in self.rows}
            for file in (self.root / CLIPS).iterdir():
                if _is_clip(name := f"{CLIPS}/{file.name}") and name not in wanted:
                    file.unlink()
        return table


def _is_clip(path: str) -> bool:
    return bool(re.fullmatch(rf"{CLIPS}/[0-9a-f]{{16}}\.parquet", path))


def _is_extracted(path: Path) -> bool:
    try:
        (sheet,) = read_sheets(path)
    except NoIndexError:
        return False
    return "source_video" in known_columns(sheet.cells.columns) or (path.parent / _LEDGER).exists()
