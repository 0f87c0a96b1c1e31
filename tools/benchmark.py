"""Measure speed beside the usual way of doing each stage, and accuracy. See docs/performance.md and results.md."""

import argparse
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from slr_tf.core.command import Parser, execute
from slr_tf.core.errors import InputError

_MODULES = {
    "building": ("extract", "records", "records-memory", "scaling"),
    "waiting": ("tracking", "tracked-before", "evaluate"),
    "training": ("pipeline", "epoch", "conformer-training"),
    "inference": ("ensemble", "spelling", "depthwise"),
    "accuracy": ("members", "robustness", "spelling-habits"),
    "teaching": ("teaching", "teaching-by-person", "doubt"),
    "streaming": ("streaming", "long-transcript"),
    "sentences": ("sentences",),
    "browser": ("browser",),
}
STAGES = {stage: module for module, stages in _MODULES.items() for stage in stages}
_NEED_RUNS = {*_MODULES["accuracy"], *_MODULES["streaming"], "sentences", "browser"}


def main() -> int:
    parser = Parser("benchmark", __doc__)
    parser.prog = "tools/benchmark.py"
    parser.add_argument("stages", nargs="+", choices=STAGES)
    parser.add_argument("--data", type=Path, help="a data set to measure on (default: synthetic clips)")
    parser.add_argument(
        "--runs", nargs="+", default=[], help="trained runs; the stages that measure accuracy need them"
    )
    parser.add_argument("--signs", nargs="+", type=Path, default=[], help="for spelling-habits: data sets of signs")
    return execute(parser, _benchmark, None)


def _benchmark(arguments: argparse.Namespace) -> None:
    if not arguments.runs and set(arguments.stages) & _NEED_RUNS:
        raise InputError("name the runs to measure with --runs")
    from benchmarks.workbench import Workbench

    for name in arguments.stages:
        with tempfile.TemporaryDirectory() as folder:
            print(f"## {name}", flush=True)
            stage = getattr(import_module(f"benchmarks.{STAGES[name]}"), name.replace("-", "_"))
            stage(Workbench(Path(folder), arguments.data, arguments.runs, arguments.signs))


if __name__ == "__main__":
    sys.exit(main())
