"""Track the landmarks in videos or photographs. The same command goes on after an interruption."""

import argparse

import slr_tf
from slr_tf.core.command import Parser, add_data_arguments, data_keywords

parser = Parser("extract", __doc__)
parser.add_argument("videos", metavar="VIDEOS", help="a folder per sign, or per signer and then sign; or an index")
parser.add_argument("--out", metavar="DATA", required=True, help="a folder for the asl-signs layout")
add_data_arguments(parser)


def _extract(arguments: argparse.Namespace) -> None:
    index = slr_tf.extract_landmarks(arguments.videos, arguments.out, **data_keywords(arguments))
    print(f"{arguments.out}: {len(index)} clips")


main = parser.make_main(_extract)

if __name__ == "__main__":
    raise SystemExit(main())
