"""Make a sign model from one or more examples of each sign, with no training."""

import argparse

import slr_tf
from slr_tf.core.command import Parser, add_data_arguments, data_keywords

parser = Parser("teach", __doc__)
parser.add_argument("data", metavar="DATA", help="videos, photographs or landmarks: a folder per sign, or an index")
parser.add_argument("--out", metavar="MODEL.tflite", required=True)
parser.add_argument("--base", metavar="MODEL.tflite", help="keep this model's signs, and add the new ones")
parser.add_argument("--ignore", nargs="+", default=[], metavar="SIGN", help="classes that are no sign, such as idle")
add_data_arguments(parser)


def _teach(arguments: argparse.Namespace) -> None:
    reading = data_keywords(arguments)
    print(slr_tf.teach(arguments.data, arguments.out, base=arguments.base, ignore=arguments.ignore, **reading))


main = parser.make_main(_teach)

if __name__ == "__main__":
    raise SystemExit(main())
