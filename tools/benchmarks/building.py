"""Stages that measure how videos become records, and how the commands grow with the data."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import count

import numpy as np
import pandas as pd

import slr_tf
from benchmarks.per_clip import write_with_pandas
from benchmarks.timing import compare
from benchmarks.workbench import PHRASE_FRAMES, Workbench
from slr_tf.core.landmarks import NUM_POINTS
from slr_tf.datasets import synthetic
from slr_tf.datasets.index import read_index
from slr_tf.datasets.kaggle_layout import wide_table
from slr_tf.tracking import cache

_MANY_CLIPS = 10_000


def extract(bench: Workbench) -> None:
    """Needs --data, a folder of videos for each sign."""
    if not bench.data:
        raise slr_tf.InputError("name a data set of videos with --data")
    os.environ[cache.SETTING] = cache.OFF
    videos, outs = bench.data, (bench.folder / str(number) for number in count())
    contenders: dict[str, Callable[[], object]] = {
        "one MediaPipe process": lambda: slr_tf.extract_landmarks(videos, next(outs), workers=1),
        "extract_landmarks": lambda: slr_tf.extract_landmarks(videos, next(outs)),
    }
    compare(contenders, len(read_index(videos).table), rounds=1)


def records(bench: Workbench) -> None:
    """On the data as it is, and repeated to 10,000 clips."""
    plain, out = bench.folder / "plain.tfrecord", bench.folder / "records"
    for data in (bench.data_or(synthetic.write_signs), bench.repeated(synthetic.write_signs, _MANY_CLIPS)):
        print(f"{(clips := len(read_index(data).table))} clips")
        contenders: dict[str, Callable[[], object]] = {
            "a pandas loop, 543 points": partial(write_with_pandas, data, plain),
            "write_records": partial(slr_tf.write_records, data, out),
        }
        compare(contenders, clips, rounds=3)
        ours = sum(slr_tf.Records(out).manifest.shards.values())
        print(f"size: {ours / 1e6:.1f} MB for {plain.stat().st_size / 1e6:.1f} MB")


def records_memory(bench: Workbench) -> None:
    """Peak memory (on Linux) for random fingerspelling files of the competition's size: 160,000 rows each."""
    clips = np.random.default_rng(0).random((1000, PHRASE_FRAMES, NUM_POINTS, 3), np.float32)
    wide_table(dict(enumerate(clips))).to_parquet(bench.folder / "0.parquet")
    del clips
    for number in range(1, 4):
        (bench.folder / f"{number}.parquet").hardlink_to(bench.folder / "0.parquet")
    for files, points in ((1, "model"), (4, "model"), (1, "all")):
        rows = [(f"{number}.parquet", sequence, "ab") for number in range(files) for sequence in range(1000)]
        index = pd.DataFrame(rows, columns=["path", "sequence_id", "phrase"])
        index.assign(split="train").to_csv(bench.folder / "train.csv")
        cost = _cost("build_records", bench.folder, "--out", bench.folder / "records", "--points", points)
        print(f"{files} files, --points {points}: {cost}", flush=True)


def scaling(bench: Workbench) -> None:
    """Whole commands on the data, on ten times as much, and on twenty. Training is two epochs of one network."""
    clips, model = len(read_index(bench.data_or(synthetic.write_signs)).table), bench.folder / "model.tflite"
    size = ["epochs=2", "batch_size=32", "num_layers=4", "hidden_dim=128", "intermediate_dim=256"]
    for times in (1, 10, 20):
        out, run = bench.folder / f"records-{times}", bench.folder / f"run-{times}"
        data = bench.repeated(synthetic.write_signs, times * clips)
        print(f"{times * clips} clips: build_records {_cost('build_records', data, '--out', out)}", flush=True)
        print(f"  train {_cost('train', out, '--out', run, '--set', *size)}", flush=True)
        if not model.exists():
            slr_tf.convert([run], model)
        print(f"  evaluate {_cost('evaluate', model, out, '--split', 'train')}", flush=True)


def _cost(*command: object) -> str:
    """The time and the peak memory (on Linux) of a command in a process of its own."""
    script = "import slr_tf.__main__ as cli; assert not cli.main(); print(open('/proc/self/status').read())"
    start = time.perf_counter()
    status = subprocess.check_output([sys.executable, "-c", script, *map(str, command)], text=True)
    peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024
    return f"{time.perf_counter() - start:.1f} s, {peak / 1e9:.2f} GB"
