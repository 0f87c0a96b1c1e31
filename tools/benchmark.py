"""Measure speed beside the usual way of doing each stage, and accuracy. See docs/performance.md and results.md."""

import argparse
import sys
import tempfile
from pathlib import Path

from slr_tf.command import Parser, execute
from slr_tf.errors import InputError

SPEED = ("records", "records-memory", "pipeline", "ensemble", "spelling", "conformer-training")
ACCURACY = ("members", "robustness")


def main() -> int:
    parser = Parser("benchmark", __doc__)
    parser.prog = "tools/benchmark.py"
    parser.add_argument("stages", nargs="+", choices=SPEED + ACCURACY)
    parser.add_argument("--data", type=Path, help="a data set to measure on (default: synthetic clips)")
    parser.add_argument("--runs", nargs="+", default=[], help="trained runs; members and robustness need them")
    return execute(parser, _benchmark, None)


def _benchmark(arguments: argparse.Namespace) -> None:
    if not arguments.runs and set(arguments.stages) & set(ACCURACY):
        raise InputError("name the runs to measure with --runs")
    from benchmarks import accuracy, speed
    from benchmarks.workbench import Workbench

    for name in arguments.stages:
        with tempfile.TemporaryDirectory() as folder:
            print(f"## {name}", flush=True)
            stage = getattr(speed if name in SPEED else accuracy, name.replace("-", "_"))
            stage(Workbench(Path(folder), arguments.data, arguments.runs))


if __name__ == "__main__":
    sys.exit(main())
