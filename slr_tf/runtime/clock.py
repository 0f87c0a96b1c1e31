"""The time of each frame of a stream."""

import math

from slr_tf.core.errors import InputError

# In seconds between frames. Slow-motion video has 240 frames a second.
_SHORTEST_STEP, LONGEST_STEP = 1 / 300, 1.0
# A camera may stall, and then hand over a few frames at once. So many odd steps in a row are no accident.
_LONG_STEPS, _SHORT_STEPS = 4, 15
_WEBM = "OpenCV reports 1000 fps for a browser's .webm; there, use video.get(cv2.CAP_PROP_POS_MSEC) / 1000"


class Clock:
    """Refuses times that cannot be seconds, and a rate that cannot be a camera's."""

    def __init__(self, fps: float) -> None:
        self._fps = fps
        self._time: float | None = None
        self._long_steps = self._short_steps = 0

    @property
    def has_jumped(self) -> bool:
        """Whether the last frame came a second or more after the one before it."""
        return self._long_steps > 0

    def tick(self, time: float | None) -> float:
        """The time of the next frame: `time`, or one step at `fps` after the last."""
        if time is None:
            if not _SHORTEST_STEP <= 1 / self._fps < LONGEST_STEP:
                raise InputError(f"{self._fps:g} fps is no camera's rate, so give each frame's time. {_WEBM}")
            time = 0.0 if self._time is None else self._time + 1 / self._fps
        if not math.isfinite(time):
            raise InputError(f"a frame's time must be a number of seconds, not {time}")
        if self._time is not None:
            if (step := time - self._time) < 0:
                raise InputError(f"time went back from {self._time} to {time}")
            self._long_steps = self._long_steps + 1 if step >= LONGEST_STEP else 0
            self._short_steps = self._short_steps + 1 if step < _SHORTEST_STEP else 0
            if self._long_steps >= _LONG_STEPS:
                raise InputError(f"frames come {step:g} apart; give times in seconds, not milliseconds or frames")
            if self._short_steps >= _SHORT_STEPS:
                raise InputError(f"frames come {step:.2g} s apart, faster than any camera's. {_WEBM}")
        self._time = time
        return time
