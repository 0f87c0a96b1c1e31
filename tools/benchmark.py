"""Time each stage beside the usual way of doing it, in one run. docs/performance.md has the commands and figures."""

import argparse
import sys
import tempfile
from pathlib import Path

from slr_tf.command import Parser, execute

STAGES = ("records", "records-memory", "pipeline", "ensemble", "spelling", "conformer-training")


def main() -> int:
    parser = Parser("benchmark", __doc__)
    parser.prog = "tools/benchmark.py"
    parser.add_argument("stages", nargs="+", choices=STAGES)
    parser.add_argument("--data", type=Path, help="a data set to time on (default: synthetic clips)")
    parser.add_argument("--runs", nargs="+", default=[], help="for ensemble and spelling: the runs to export")
    return execute(parser, _benchmark, None)


def _benchmark(arguments: argparse.Namespace) -> None:
    from benchmarks import stages

    for name in arguments.stages:
        with tempfile.TemporaryDirectory() as folder:
            print(f"## {name}", flush=True)
            getattr(stages, name.replace("-", "_"))(stages.Workbench(Path(folder), arguments.data, arguments.runs))


if __name__ == "__main__":
    sys.exit(main())
