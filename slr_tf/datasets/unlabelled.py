"""A list of test clips without labels, as competitions ship beside their index."""

import os
import posixpath
from collections import defaultdict
from pathlib import Path

import pandas as pd

from slr_tf.core.errors import InputError
from slr_tf.datasets.index_columns import by_role, choose_columns
from slr_tf.datasets.ranges import read_ranges, shares_test_frames
from slr_tf.readers.text import as_id


def check_set_apart(cells: pd.DataFrame, table: pd.DataFrame, folder: Path, fps: float | None) -> None:
    """Refuse the list `cells` if the index's `table` would train or validate on one of its clips."""
    cells = by_role(cells, choose_columns(cells))
    ranges = read_ranges(cells, folder, fps)
    listed = cells.reindex(columns=["path", "sequence_id"], fill_value="").join(ranges).assign(split="test")
    # Elsewhere than in a file of several sequences, an id may be no more than the number of a row.
    table = table.assign(is_sequence=table.groupby("path").sequence_id.transform("nunique") > 1)
    by_name = defaultdict(list)
    for row in table[table.split != "test"].itertuples():
        for name in (os.path.abspath(folder / row.path), *_endings(row.path)):
            by_name[name].append(row)
    for test in listed.itertuples():
        path, sequence_id = posixpath.normpath(test.path.strip().replace("\\", "/")), as_id(test.sequence_id.strip())
        # A name that is no file of its own may be that of a clip without its folders or its suffix.
        for row in by_name[os.path.abspath(folder / path) if os.path.exists(folder / path) else path]:
            is_other_sequence = row.is_sequence and sequence_id not in ("", row.sequence_id)
            overlaps = row.frame_start == test.frame_start or shares_test_frames([row, test])
            if overlaps and not is_other_sequence:
                raise InputError(
                    f"line {test.Index}: it lists {row.path} for testing, and the index would train or validate on "
                    "that clip; remove it from one of them"
                )


def _endings(path: str) -> set[str]:
    """For a/b.npy: a/b.npy, b.npy, a/b and b."""
    forms = [posixpath.normpath(each).split("/") for each in (path, posixpath.splitext(path)[0])]
    return {"/".join(parts[start:]) for parts in forms for start in range(len(parts))}
