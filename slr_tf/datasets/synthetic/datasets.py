"""Synthetic data sets in the layouts of the two competitions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from slr_tf.core.landmarks import Clip
from slr_tf.datasets.kaggle_layout import long_table, wide_table, write_index
from slr_tf.datasets.synthetic.signer import Signer
from slr_tf.tasks import Glosses, Phrases, Sequences, Signs, Task

_NOTICE = "Synthetic data, made by slr_tf's procedural signer. The signs and letters belong to no real language.\n"


def sample_clips(count: int, seed: int = 0) -> list[Clip]:
    rng = np.random.default_rng(seed)
    return [Signer.number(number).sign(f"sign_{number}", rng) for number in range(count)]


def write_signs(folder: Path, signs: int = 10, signers: int = 10, repeats: int = 4) -> None:
    """The asl-signs layout. The last signers make up the val and test splits."""
    rng = np.random.default_rng(0)
    rows: list[dict[str, Any]] = []
    names = _sign_names(signs)
    (folder / "landmarks").mkdir(parents=True)
    for number in range(signers):
        for name in names * repeats:
            path = f"landmarks/{len(rows)}.parquet"
            long_table(Signer.number(number).sign(name, rng)).to_parquet(folder / path)
            rows.append({"path": path, "sign": name, **_place(len(rows), number, signers)})
    _write_index(folder, rows, Signs(names))


def write_phrases(folder: Path, alphabet: str = "abcdefghij ", signers: int = 10, phrases: int = 60) -> None:
    """The asl-fingerspelling layout, with `phrases` random strings from each signer."""
    _write_sequences(folder, Phrases(tuple(alphabet)), Signer.spell, (3, 8), signers, phrases)


def write_glosses(folder: Path, signs: int = 10, signers: int = 10, sentences: int = 40) -> None:
    """The same layout with a column of glosses, and `sentences` random runs of signs from each signer."""
    _write_sequences(folder, Glosses(_sign_names(signs)), Signer.sentence, (2, 4), signers, sentences)


def _write_sequences(
    folder: Path, task: Sequences, perform: Callable[..., Clip], lengths: tuple[int, int], signers: int, count: int
) -> None:
    rng = np.random.default_rng(0)
    rows: list[dict[str, Any]] = []
    (folder / "landmarks").mkdir(parents=True)
    for number in range(signers):
        path, clips = f"landmarks/{number}.parquet", {}
        for _ in range(count):
            labels = rng.choice(task.labels, rng.integers(lengths[0], lengths[1] + 1)).tolist()
            clips[len(rows)] = perform(Signer.number(number), labels, rng)
            rows.append({"path": path, task.column: task.separator.join(labels), **_place(len(rows), number, signers)})
        wide_table(clips).to_parquet(folder / path)
    _write_index(folder, rows, task)


def _sign_names(count: int) -> tuple[str, ...]:
    return tuple(f"synthetic_{number:02d}" for number in range(count))


def _place(sequence_id: int, signer: int, signers: int) -> dict[str, Any]:
    split = ("train", "val", "test")[int(np.searchsorted([0.6 * signers, 0.8 * signers], signer + 1))]
    return {"sequence_id": sequence_id, "participant_id": signer, "split": split}


def _write_index(folder: Path, rows: list[dict[str, Any]], task: Task) -> None:
    write_index(folder, pd.DataFrame(rows), task)
    (folder / "README.txt").write_text(_NOTICE)
