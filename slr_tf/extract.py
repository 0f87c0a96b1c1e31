"""Track the landmarks in videos, with MediaPipe. The same command goes on after an interruption."""

import argparse

import slr_tf
from slr_tf.core.command import Parser

parser = Parser("extract", __doc__)
parser.add_argument("videos", metavar="VIDEOS", help="a folder per sign, or per signer and then sign; or an index")
parser.add_argument("--out", metavar="DATA", required=True, help="a folder for the asl-signs layout")
parser.add_argument("--skip-bad", action="store_true", help="leave out videos that are unreadable or show no hand")
parser.add_argument("--workers", type=int, metavar="N", help="default: one per core, up to 8")


def _extract(arguments: argparse.Namespace) -> None:
    index = slr_tf.extract_landmarks(
        arguments.videos, arguments.out, skip_bad=arguments.skip_bad, workers=arguments.workers
    )
    print(f"{arguments.out}: {len(index)} clips")


main = parser.make_main(_extract)

if __name__ == "__main__":
    raise SystemExit(main())
