"""Export runs as one .tflite ensemble, checked against Keras."""

import argparse

import slr_tf
from slr_tf.core.command import Parser, add_import_argument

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
parser.add_argument("--ignore", nargs="+", default=[], metavar="SIGN", help="classes that are no sign, such as idle")
add_import_argument(parser)


def _convert(arguments: argparse.Namespace) -> None:
    export = slr_tf.convert(
        arguments.runs,
        arguments.out,
        precision=arguments.precision,
        depthwise=arguments.depthwise,
        weights=arguments.weights or arguments.weights_from,
        submission=arguments.submission,
        frames=arguments.frames,
        allow_diverged=arguments.allow_diverged,
        ignore=arguments.ignore,
    )
    print(export)


main = parser.make_main(_convert)

if __name__ == "__main__":
    raise SystemExit(main())
