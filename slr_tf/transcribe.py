"""Write the signs of a long video or landmark file as subtitles, an ELAN tier or JSON."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import slr_tf
from slr_tf.core.command import Parser, add_beam_argument, add_file_arguments
from slr_tf.core.errors import InputError

parser = Parser("transcribe", __doc__)
parser.add_argument("model", metavar="MODEL.tflite")
parser.add_argument("recording", metavar="FILE", type=Path, help="a video, or landmarks in any format")
parser.add_argument("--out", required=True, metavar="FILE.vtt|.eaf|.json", type=Path)
parser.add_argument("--fps", type=float, metavar="N", help="the frame rate of a landmark file (30)")
parser.add_argument("--tier", default="slr_tf", metavar="NAME", help="the name of the ELAN tier (slr_tf)")
parser.add_argument("--doubtful", action="store_true", help="also write the answers that the model is unsure of")
add_file_arguments(parser)
add_beam_argument(parser)


def _transcribe(arguments: argparse.Namespace) -> None:
    from slr_tf.readers.recordings import read_recording
    from slr_tf.readers.video import VIDEO_SUFFIXES
    from slr_tf.runtime import Utterance
    from slr_tf.runtime.transcript import transcribe_frames
    from slr_tf.runtime.transcript_files import write_transcript

    if arguments.fps is not None and not 1 < arguments.fps <= 300:
        raise InputError("--fps must be above 1 and at most 300")
    recognizer, count = slr_tf.Recognizer(arguments.model, beam_width=arguments.beam_width), 0

    def utterances() -> Iterator[Utterance]:
        nonlocal count
        frames = read_recording(
            arguments.recording, arguments.fps, layout=arguments.layout, image_size=arguments.image_size
        )
        for utterance in transcribe_frames(recognizer, frames, doubtful=arguments.doubtful):
            count += 1
            yield utterance

    is_video = arguments.recording.suffix.lower() in VIDEO_SUFFIXES
    write_transcript(utterances(), arguments.out, arguments.tier, arguments.recording if is_video else None)
    print(f"{arguments.out}: {count:,} answer{'s' * (count != 1)}")


main = parser.make_main(_transcribe)

if __name__ == "__main__":
    raise SystemExit(main())
