"""Stages that measure time and memory. Each prints its baseline first."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import keras
import numpy as np
import pandas as pd
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

import slr_tf
from benchmarks.per_clip import per_clip_dataset, write_with_pandas
from benchmarks.stock_conformer import stock_conformer
from benchmarks.timing import compare
from benchmarks.workbench import Workbench
from slr_tf import synthetic
from slr_tf.landmarks import NUM_POINTS, Clip
from slr_tf.readers.index import read_index
from slr_tf.synthetic.datasets import wide_table

# The mean length of the competition's clips.
_PHRASE_FRAMES = 160


def records(bench: Workbench) -> None:
    data, plain = bench.data_or(synthetic.write_signs), bench.folder / "plain.tfrecord"
    contenders: dict[str, Callable[[], object]] = {
        "a pandas loop, 543 points": partial(write_with_pandas, data, plain),
        "write_records": partial(bench.records, synthetic.write_signs),
    }
    compare(contenders, len(read_index(data).clips), rounds=3)
    ours = sum(slr_tf.Records(bench.folder / "model").manifest.shards.values())
    print(f"size: {ours / 1e6:.1f} MB for {plain.stat().st_size / 1e6:.1f} MB")


def records_memory(bench: Workbench) -> None:
    """Peak memory (on Linux) for random fingerspelling files of the competition's size: 160,000 rows each."""
    clips = np.random.default_rng(0).random((1000, _PHRASE_FRAMES, NUM_POINTS, 3), np.float32)
    wide_table(dict(enumerate(clips))).to_parquet(bench.folder / "0.parquet")
    del clips
    for number in range(1, 4):
        (bench.folder / f"{number}.parquet").hardlink_to(bench.folder / "0.parquet")
    script = "import slr_tf.build_records as command; command.main(); print(open('/proc/self/status').read())"
    for files, points in ((1, "model"), (4, "model"), (1, "all")):
        rows = [(f"{number}.parquet", sequence, "ab") for number in range(files) for sequence in range(1000)]
        index = pd.DataFrame(rows, columns=["path", "sequence_id", "phrase"])
        index.assign(split="train").to_csv(bench.folder / "train.csv")
        arguments = [bench.folder, "--out", bench.folder / "records", "--points", points]
        start = time.perf_counter()
        status = subprocess.check_output([sys.executable, "-c", script, *map(str, arguments)], text=True)
        peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024
        print(f"{files} files, --points {points}: {peak / 1e9:.2f} GB, {time.perf_counter() - start:.0f} s", flush=True)


def pipeline(bench: Workbench) -> None:
    lean, full = bench.records(synthetic.write_signs), bench.records(synthetic.write_signs, "all")
    for name in ("efficientnet", "bert"):
        recipe = slr_tf.get_recipe(name)
        ours = recipe.pipeline(lean).training(lean.select("train"), tf.data.Dataset.random(1))
        datasets = {f"{name}: a per-clip map, 543 points": per_clip_dataset(recipe, full), f"{name}: ours": ours}
        contenders = {label: partial(_drain, iter(each), 2048 // recipe.batch_size) for label, each in datasets.items()}
        # Not in turns, because a pipeline would fill its buffers while the other is being timed.
        compare(contenders, 2048, rounds=3, in_turns=False)


def ensemble(bench: Workbench) -> None:
    """With no runs, the published three with random weights, for which `auto` has no clips to judge by.

    Runs of `glosser` are not members: each is exported alone, and timed beside the ensemble.
    """
    data, index = bench.data_or(synthetic.write_signs), read_index(bench.data_or(synthetic.write_signs))
    own = [run for run in bench.runs if slr_tf.Run(run).info.recipe == "glosser"]
    published = [run for run in bench.runs if run not in own]
    members: Sequence[Any] = published
    if not members:
        source = bench.records(synthetic.write_signs)
        members = [
            slr_tf.get_recipe(name, pretrained=False).build_model(source)
            for name in ("efficientnet", "bert", "deberta")
        ]
    forms: dict[str, Any] = {
        "float32, manual depthwise": {"precision": "float32", "depthwise": "manual"},
        "int8": {"precision": "int8"},
    } | ({"default": {}} if published else {})
    exports = {
        name: slr_tf.convert(members, bench.folder / f"{name}.tflite", **options) for name, options in forms.items()
    }
    exports |= {run: slr_tf.convert([run], bench.folder / f"{number}.tflite") for number, run in enumerate(own)}
    clips = [slr_tf.read_landmarks(data / path) for path in index.clips.path]
    _compare_exports(exports, clips)

    default = list(exports.values())[-1].path
    bare = Interpreter(str(default), num_threads=1).get_signature_runner()
    contenders = {
        "the bare interpreter": lambda clip: bare(inputs=clip),
        "Recognizer.predict": slr_tf.Recognizer(default).predict,
    }
    compare({name: partial(_each, predict, clips[:100]) for name, predict in contenders.items()}, len(clips[:100]))
    command = [sys.executable, "-m", "slr_tf.predict", str(default), str(data / index.clips.path[0])]
    compare(
        {"`predict` on one file, whole process": partial(subprocess.run, command, check=True, capture_output=True)}, 1
    )


def spelling(bench: Workbench) -> None:
    """The published Conformer has random weights, which take the same time as trained ones."""
    source = bench.records(synthetic.write_phrases)
    conformer = slr_tf.get_recipe("conformer").build_model(source)
    speller: Sequence[Any] = bench.runs or [slr_tf.get_recipe("speller").build_model(source)]
    exports = {
        "conformer, float32": slr_tf.convert([conformer], bench.folder / "conformer.tflite", precision="float32"),
        "speller, default": slr_tf.convert(speller, bench.folder / "speller.tflite"),
    }
    frames = np.concatenate(list(source.read(source.select("train").head(200))))
    lengths = np.random.default_rng(0).integers(_PHRASE_FRAMES - 40, _PHRASE_FRAMES + 41, 20)
    _compare_exports(exports, np.split(frames, np.cumsum(lengths))[:-1])


def conformer_training(bench: Workbench) -> None:
    source = bench.records(synthetic.write_phrases)
    recipe = slr_tf.get_recipe("conformer", batch_size=8)
    ours = recipe.build_model(source)
    inputs, labels = next(iter(recipe.dataset(source, "train")))
    stock = stock_conformer(source.task.num_classes + 3)
    stock.compile(keras.optimizers.AdamW(), [keras.losses.CTC(), keras.losses.CTC()], [0.7, 0.3], jit_compile=False)
    contenders = {
        # Keras's CTC loss takes 0 for both the blank and the padding.
        "on Keras's stock layers": partial(stock.train_on_batch, inputs["features"], [labels + 1, labels + 1]),
        "the conformer recipe": partial(ours.train_on_batch, inputs, labels),
    }
    compare(contenders, recipe.batch_size, rounds=3)


def _compare_exports(exports: dict[str, Any], clips: Sequence[Clip]) -> None:
    print(
        *exports.values(),
        f"{len(clips)} clips of {np.mean([len(clip) for clip in clips]):.0f} frames on average",
        sep="\n",
        flush=True,
    )
    compare(
        {name: partial(_each, slr_tf.Recognizer(each.path).predict, clips) for name, each in exports.items()},
        len(clips),
        rounds=3,
    )


def _each(predict: Callable[[Clip], object], clips: Sequence[Clip]) -> None:
    for clip in clips:
        predict(clip)


def _drain(batches: Iterator[object], count: int) -> None:
    for _ in islice(batches, count):
        pass
