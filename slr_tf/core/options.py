"""What a user may say about how data is to be read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from slr_tf.core.errors import InputError


@dataclass(frozen=True)
class DataOptions:
    """What the files of a data set do not tell. Most data sets need none of it.

    Args:
        layout: The parts of an array in their order, as in "pose,left_hand,right_hand".
        image_size: The width and the height by which to divide coordinates that are pixels.
        columns: The index's own name for some columns, as in {"path": "clip", "sign": "meaning"}.
        tier: The tier of ELAN files that holds the signs.
        fps: The frame rate of landmark files that an index cuts by times.
        pictures: Whether the pictures in a folder two levels down are "photos" of a sign, or the "frames" of a clip.
        every_frame: Track each frame of a video. Otherwise some are interpolated, where that loses nothing.
    """

    layout: str | None = None
    image_size: tuple[int, int] | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    tier: str | None = None
    fps: float | None = None
    pictures: Literal["photos", "frames"] | None = None
    every_frame: bool = False

    def __post_init__(self) -> None:
        if self.image_size is not None and (len(self.image_size) != 2 or min(self.image_size) < 1):
            raise InputError("the image size must be a width and a height, in pixels")
        if self.fps is not None and not 0 < self.fps < math.inf:
            raise InputError("the frame rate must be above 0")
        if self.pictures not in (None, "photos", "frames"):
            raise InputError(f"pictures are either photos or frames, not {self.pictures!r}")


NO_OPTIONS = DataOptions()
