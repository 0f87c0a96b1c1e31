"""Print signs or phrases as they end, from a camera or a video."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import slr_tf
from slr_tf.core.command import Parser
from slr_tf.core.errors import blaming

parser = Parser("live", __doc__)
parser.add_argument("model", metavar="MODEL.tflite")
source = parser.add_mutually_exclusive_group()
source.add_argument("video", metavar="VIDEO", nargs="?", type=Path, help="default: the camera")
source.add_argument("--camera", type=int, default=0, metavar="N", help="its number (0)")
parser.add_argument("--doubtful", action="store_true", help="also print the answers that the model is unsure of")
parser.add_argument("--json", action="store_true", help="print one JSON object per answer")


def _live(arguments: argparse.Namespace) -> None:
    from slr_tf.readers.video import track
    from slr_tf.runtime import Utterance

    def show(utterance: Utterance | None) -> None:
        if utterance and arguments.json:
            print(json.dumps(utterance.to_json()), flush=True)
        elif utterance:
            print(f"{utterance.start:.2f}-{utterance.end:.2f} s\t{utterance.prediction.describe()}", flush=True)

    def frames() -> Iterator[tuple[float, Any]]:
        with blaming(arguments.video or f"camera {arguments.camera}"):
            yield from track(arguments.video or arguments.camera)

    stream = slr_tf.Stream(slr_tf.Recognizer(arguments.model), doubtful=arguments.doubtful)
    for time, frame in frames():
        show(stream.feed(frame, time))
    for utterance in iter(stream.flush, None):
        show(utterance)


main = parser.make_main(_live)

if __name__ == "__main__":
    raise SystemExit(main())
