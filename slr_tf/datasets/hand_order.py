"""One order for a data set of arrays that hold two hands and no body. One clip often cannot tell it."""

import logging
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import HANDS
from slr_tf.core.options import DataOptions
from slr_tf.readers import geometry, read_clips
from slr_tf.readers.handedness import order_of_two_hands
from slr_tf.readers.video import needs_tracking

logger = logging.getLogger(__name__)

_CLIPS_LOOKED_AT = 64


def layout_of_two_hands(folder: Path, paths: list[str], options: DataOptions) -> str | None:
    """None if the files are anything else."""
    files = [folder / path for path in paths[:: len(paths) // _CLIPS_LOOKED_AT + 1]]
    if not all(file.suffix == ".npy" or (file.is_dir() and not needs_tracking(file)) for file in files):
        return None
    clips = []
    for file in files:
        with suppress(InputError):  # the clip is reported when it is read
            found = read_clips(file, HANDS, None, ",".join(geometry.HANDS), image_size=options.image_size)
            clips += [clip for _, clip in islice(found, _CLIPS_LOOKED_AT // len(files))]
        if not clips:
            return None
    hands = np.concatenate(clips).reshape(-1, 2, len(HANDS) // 2, 3)
    layout = ",".join(order_of_two_hands(hands, are_many_clips=True))
    logger.info("The arrays hold two hands, which are read as --layout %s.", layout)
    return layout
