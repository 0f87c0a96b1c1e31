"""Stages that measure exported models, on one thread."""

import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

import slr_tf
from benchmarks.other_runtimes import depthwise_forms, on_onnx_runtime
from benchmarks.timing import compare
from benchmarks.workbench import PHRASE_FRAMES, Workbench
from slr_tf.core.landmarks import Clip
from slr_tf.datasets import synthetic
from slr_tf.datasets.index import read_index
from slr_tf.export import EnsembleModule, Export
from slr_tf.export.module import to_tflite
from slr_tf.runs.ensemble import Member

Predict = Callable[[Clip], Any]


def ensemble(bench: Workbench) -> None:
    """With no runs, the published three with random weights, for which `auto` has no clips to judge by.

    Runs of `glosser` are not members: each is exported alone, and timed beside the ensemble.
    """
    own = [run for run in bench.runs if slr_tf.Run(run).info.recipe == "glosser"]
    members: Sequence[Any] = [run for run in bench.runs if run not in own]
    if not members:
        source = bench.records(synthetic.write_signs)
        recipes = (slr_tf.get_recipe(name, pretrained=False) for name in ("efficientnet", "bert", "deberta"))
        members = [recipe.build_model(source) for recipe in recipes]
    weights = [Member.of(member).setting("ensemble_weight") for member in members]
    forms: dict[str, Any] = {
        "float32, manual depthwise": {"precision": "float32", "depthwise": "manual"},
        "default, with the recipes' weights": {"weights": weights},
        "default": {},
    }
    exports = {name: slr_tf.convert(members, bench.folder / name, **options) for name, options in forms.items()}
    exports |= {run: slr_tf.convert([run], bench.folder / str(number)) for number, run in enumerate(own)}
    onnx = on_onnx_runtime(EnsembleModule([Member.of(member).model.clone() for member in members], weights))
    data = bench.data_or(synthetic.write_signs)
    paths = [data / path for path in read_index(data).table.path]
    clips = list(map(slr_tf.read_landmarks, paths))
    _compare_exports(exports, clips, {"ONNX Runtime, float32": onnx})

    last = list(exports.values())[-1].path
    _compare(
        {"the bare interpreter": _bare(last.read_bytes()), "Recognizer.predict": slr_tf.Recognizer(last).predict}, clips
    )
    for path in dict.fromkeys([exports["default"].path, last]):
        command = [sys.executable, "-m", "slr_tf.predict", str(path), str(paths[0])]
        whole = partial(subprocess.run, command, check=True, capture_output=True)
        compare({f"`predict`, whole process, {path.stat().st_size / 1e6:.1f} MB": whole}, 1)


def spelling(bench: Workbench) -> None:
    """A recipe that is not among the runs gets random weights, which take the same time but are not quantised."""
    source, runs = bench.records(synthetic.write_phrases), {slr_tf.Run(run).info.recipe: run for run in bench.runs}
    conformer, speller = (
        runs.get(name) or slr_tf.get_recipe(name).build_model(source) for name in ("conformer", "speller")
    )
    exports = {
        "conformer, float32": slr_tf.convert([conformer], bench.folder / "float32", precision="float32"),
        "conformer, default": slr_tf.convert([conformer], bench.folder / "conformer"),
        "conformer, int8": slr_tf.convert([conformer], bench.folder / "int8", precision="int8"),
        "speller, default": slr_tf.convert([speller], bench.folder / "speller"),
    }
    plain = _bare(to_tflite(EnsembleModule([Member.of(conformer).model], [1.0])))
    frames = np.concatenate(list(source.read(source.select("train").head(200))))
    lengths = np.random.default_rng(0).integers(PHRASE_FRAMES - 40, PHRASE_FRAMES + 41, 20)
    untouched = {"conformer, float32, as TensorFlow converts it": lambda clip: plain(source.task.to_inputs(clip))}
    _compare_exports(exports, np.split(frames, np.cumsum(lengths))[:-1], untouched)

    clips = list(source.read(source.select("val").head(100)))

    def best_classes(name: str) -> np.ndarray:
        return np.array([each.logits.argmax(-1) for each in map(slr_tf.Recognizer(exports[name].path).predict, clips)])

    exact = best_classes("conformer, float32")
    for name in ("conformer, default", "conformer, int8"):
        print(f"{name}: the same best class in {(best_classes(name) == exact).mean():.2%} of frames")


def depthwise(bench: Workbench) -> None:
    """Four ways to the same 3x3 convolution of the authors' 82x42x32 input."""
    images = list(np.random.default_rng(0).random((50, 1, 82, 42, 32), np.float32))
    _compare(depthwise_forms(images[0]), images)


def _bare(content: bytes) -> Predict:
    run = Interpreter(model_content=content, num_threads=1).get_signature_runner()
    return lambda inputs: run(inputs=inputs)


def _compare_exports(exports: Mapping[str, Export], clips: Sequence[Clip], others: Mapping[str, Predict]) -> None:
    print(*exports.values(), f"{len(clips)} clips of {np.mean(list(map(len, clips))):.0f} frames on average", sep="\n")
    _compare({name: slr_tf.Recognizer(each.path).predict for name, each in exports.items()} | dict(others), clips)


def _compare(contenders: Mapping[str, Predict], clips: Sequence[Clip]) -> None:
    def each(predict: Predict) -> None:
        for clip in clips:
            predict(clip)

    compare({name: partial(each, predict) for name, predict in contenders.items()}, len(clips))
