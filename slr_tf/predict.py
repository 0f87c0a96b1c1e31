"""Recognise the clips in landmark files, videos or photographs."""

import argparse
import json

import slr_tf
from slr_tf.core.command import Parser, add_beam_argument, add_file_arguments
from slr_tf.core.errors import blaming

parser = Parser("predict", __doc__)
parser.add_argument("model", metavar="MODEL.tflite")
parser.add_argument("files", metavar="FILE", nargs="+", help="landmarks in any format, a video or a photograph")
parser.add_argument("--json", action="store_true", help="print one JSON object per clip")
add_file_arguments(parser)
add_beam_argument(parser)


def _predict(arguments: argparse.Namespace) -> None:
    recognizer = slr_tf.Recognizer(arguments.model, beam_width=arguments.beam_width)
    for file in arguments.files:
        for sequence_id, clip in slr_tf.read_clips(file, layout=arguments.layout, image_size=arguments.image_size):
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
