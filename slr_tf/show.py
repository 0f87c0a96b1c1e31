"""Draw a clip: as an animated skeleton, as the CNN's image, and under each augmentation."""

import argparse
from functools import partial

import slr_tf
from slr_tf.core.command import Parser, add_file_arguments, add_import_argument
from slr_tf.core.errors import needing_extra

parser = Parser("show", __doc__)
parser.add_argument("file", metavar="FILE", help="landmarks, a video or a photograph")
parser.add_argument("--out", metavar="FOLDER", default="pictures", help="default: pictures")
parser.add_argument("--sequence-id", metavar="ID", help="which clip, if the file holds several")
parser.add_argument("--recipe", metavar="NAME|FILE", help="show its augmentations (default: those of every recipe)")
parser.add_argument("--other", metavar="FILE", help="a clip to mix with (default: the same one, backwards)")
add_file_arguments(parser)
add_import_argument(parser)


def _show(arguments: argparse.Namespace) -> None:
    read = partial(slr_tf.read_landmarks, layout=arguments.layout, image_size=arguments.image_size)
    clip, other = read(arguments.file, arguments.sequence_id), read(arguments.other) if arguments.other else None
    with needing_extra("pictures"):
        from slr_tf.pictures import show
    recipe = slr_tf.get_recipe(arguments.recipe) if arguments.recipe else None
    print(*show(clip, arguments.out, recipe, other), sep="\n")


main = parser.make_main(_show)

if __name__ == "__main__":
    raise SystemExit(main())
