"""Export runs as one .tflite ensemble, checked against Keras."""

import argparse
import sys
from collections.abc import Sequence

import slr_tf
from slr_tf.core.command import Parser, execute
from slr_tf.core.user_code import add_import_argument, import_user_code


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser("convert", __doc__)
    parser.add_argument("runs", metavar="RUN", nargs="+")
    parser.add_argument("--out", metavar="MODEL.tflite", required=True)
    parser.add_argument(
        "--precision",
        choices=["auto", "float32", "float16", "int8"],
        default="auto",
        help="auto gives each member the fastest precision that keeps the score",
    )
    parser.add_argument("--depthwise", choices=["native", "manual"], default="native")
    weights = parser.add_mutually_exclusive_group()
    weights.add_argument("--weights", nargs="+", type=float, metavar="W", help="default: fitted on held-out clips")
    weights.add_argument("--weights-from", metavar="MODEL.tflite", help="reuse the weights of an earlier export")
    parser.add_argument("--submission", metavar="FILE.zip", help="also write the competition's zip")
    parser.add_argument("--frames", type=int, metavar="N", help="fix the input at N frames; pad clips with NaN or 0")
    parser.add_argument("--allow-diverged", action="store_true", help="accept a run whose loss stopped being finite")
    add_import_argument(parser)
    return execute(parser, _convert, argv)


def _convert(arguments: argparse.Namespace) -> None:
    import_user_code(arguments.imports)
    export = slr_tf.convert(
        arguments.runs,
        arguments.out,
        precision=arguments.precision,
        depthwise=arguments.depthwise,
        weights=arguments.weights or arguments.weights_from,
        submission=arguments.submission,
        frames=arguments.frames,
        allow_diverged=arguments.allow_diverged,
    )
    print(export)


if __name__ == "__main__":
    sys.exit(main())
