"""Synthetic data sets in the layouts of the two competitions."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from slr_tf.landmarks import ALL_POINTS, NUM_POINTS, PARTS, Clip, column_names
from slr_tf.synthetic.signer import Signer

_NOTICE = "Synthetic data, made by slr_tf's procedural signer. The signs and letters belong to no real language.\n"


def sample_clips(count: int, seed: int = 0) -> list[Clip]:
    rng = np.random.default_rng(seed)
    return [Signer.number(number).sign(f"sign_{number}", rng) for number in range(count)]


def write_signs(folder: Path, signs: int = 10, signers: int = 10, repeats: int = 4) -> None:
    """The asl-signs layout. The last signers make up the val and test splits."""
    rng = np.random.default_rng(0)
    rows: list[dict[str, Any]] = []
    names = [f"synthetic_{number:02d}" for number in range(signs)]
    (folder / "landmarks").mkdir(parents=True)
    for number in range(signers):
        for name in names * repeats:
            path = f"landmarks/{len(rows)}.parquet"
            long_table(Signer.number(number).sign(name, rng)).to_parquet(folder / path)
            rows.append({"path": path, "sign": name, **_place(len(rows), number, signers)})
    _write_index(folder, rows, "sign_to_prediction_index_map.json", names)


def write_phrases(folder: Path, alphabet: str = "abcdefghij ", signers: int = 10, phrases: int = 60) -> None:
    """The asl-fingerspelling layout, with `phrases` random strings from each signer."""
    rng = np.random.default_rng(0)
    rows: list[dict[str, Any]] = []
    (folder / "landmarks").mkdir(parents=True)
    for number in range(signers):
        path, clips = f"landmarks/{number}.parquet", {}
        for _ in range(phrases):
            phrase = "".join(rng.choice(list(alphabet), rng.integers(3, 9)))
            clips[len(rows)] = Signer.number(number).spell(phrase, rng)
            rows.append({"path": path, "phrase": phrase, **_place(len(rows), number, signers)})
        wide_table(clips).to_parquet(folder / path)
    _write_index(folder, rows, "character_to_prediction_index.json", alphabet)


def long_table(clip: Clip) -> pd.DataFrame:
    """A row per point and frame."""
    sizes = [len(points) for points in PARTS.values()]
    return pd.DataFrame(
        {
            "frame": np.repeat(np.arange(len(clip)), NUM_POINTS),
            "type": pd.Categorical.from_codes(np.tile(np.repeat(range(len(PARTS)), sizes), len(clip)), list(PARTS)),
            "landmark_index": np.tile(np.concatenate([np.arange(size) for size in sizes]), len(clip)),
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


def _place(sequence_id: int, signer: int, signers: int) -> dict[str, Any]:
    split = ("train", "val", "test")[int(np.searchsorted([0.6 * signers, 0.8 * signers], signer + 1))]
    return {"sequence_id": sequence_id, "participant_id": signer, "split": split}


def _write_index(folder: Path, rows: list[dict[str, Any]], map_name: str, labels: Sequence[str]) -> None:
    pd.DataFrame(rows).to_csv(folder / "train.csv", index=False)
    (folder / map_name).write_text(json.dumps({label: index for index, label in enumerate(labels)}))
    (folder / "README.txt").write_text(_NOTICE)
