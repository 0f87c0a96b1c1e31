"""Writing clips and their index as the two competitions lay them out."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from slr_tf.core.files import write_text
from slr_tf.core.landmarks import ALL_POINTS, NUM_POINTS, PARTS, Clip, column_names
from slr_tf.readers.long_table import INDICES_IN_PART, PART_CODES
from slr_tf.readers.text import escape_formula
from slr_tf.tasks import Task


def long_table(clip: Clip) -> pd.DataFrame:
    """A row per point and frame."""
    return pd.DataFrame(
        {
            "frame": np.repeat(np.arange(len(clip)), NUM_POINTS),
            "type": pd.Categorical.from_codes(np.tile(PART_CODES, len(clip)), list(PARTS)),
            "landmark_index": np.tile(INDICES_IN_PART.astype(np.int64), len(clip)),
            **dict(zip("xyz", clip.reshape(-1, 3).T, strict=True)),
        }
    )


def wide_table(clips: dict[int, Clip]) -> pd.DataFrame:
    """A row per frame, indexed by the keys of `clips`."""
    lengths = [len(clip) for clip in clips.values()]
    table = pd.DataFrame(
        np.concatenate(list(clips.values())).reshape(sum(lengths), -1),
        pd.Index(np.repeat(list(clips), lengths), name="sequence_id"),
        column_names(ALL_POINTS),
    )
    table.insert(0, "frame", np.concatenate([np.arange(length) for length in lengths]))
    return table


def write_index(folder: Path, table: pd.DataFrame, task: Task) -> None:
    """train.csv, which goes last, and the label map."""
    write_text(folder / task.label_map, json.dumps(task.indices))
    write_text(folder / "train.csv", table.astype(str).map(escape_formula).to_csv(index=False))
