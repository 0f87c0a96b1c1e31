"""Recognise the clips in landmark files or videos."""

import argparse
import json

import slr_tf
from slr_tf.core.command import Parser, add_beam_argument, add_layout_argument
from slr_tf.core.errors import blaming

parser = Parser("predict", __doc__)
parser.add_argument("model", metavar="MODEL.tflite")
parser.add_argument("files", metavar="FILE", nargs="+", help="landmarks in any format that is read, or a video")
parser.add_argument("--json", action="store_true", help="print one JSON object per clip")
add_layout_argument(parser)
add_beam_argument(parser)


def _predict(arguments: argparse.Namespace) -> None:
    recognizer = slr_tf.Recognizer(arguments.model, beam_width=arguments.beam_width)
    for file in arguments.files:
        for sequence_id, clip in slr_tf.read_clips(file, layout=arguments.layout):
            with blaming(file):
                prediction = recognizer.predict(clip)
            source = {"file": file} if sequence_id is None else {"file": file, "sequence_id": sequence_id}
            if arguments.json:
                print(json.dumps(source | prediction.to_json()))
            else:
                print(*source.values(), prediction.describe(), sep="\t")


main = parser.make_main(_predict)

if __name__ == "__main__":
    raise SystemExit(main())
