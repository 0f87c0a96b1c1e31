"""Ways in which cameras and people change a clip of a sign. Lengths are fractions of the image."""

import zlib
from collections.abc import Callable, Sequence

import numpy as np

from slr_tf.core.landmarks import (
    EARS,
    FACE,
    HANDS,
    LEFT_HAND,
    MIRROR,
    MODEL_POINTS,
    POSE,
    RIGHT_HAND,
    SHOULDERS,
    WRISTS,
    Clip,
)

FPS = 25  # that of WLASL's videos
SLOTS = (LEFT_HAND, RIGHT_HAND)
_SWAY, _LIFT = 0.005, 0.03
_DOWN = np.array([0, 1, 0], np.float32)


def replaced(clip: Clip, points: Sequence[int], values: Clip | float) -> Clip:
    changed = clip.copy()
    changed[:, points] = values
    return changed


def random_for(clip: Clip) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(clip.tobytes()))


def frames_with(clip: Clip, *hands: Sequence[int]) -> np.ndarray:
    return np.flatnonzero(~np.isnan(clip[:, [hand[0] for hand in hands], 0]).all(1))


def glimpse(clip: Clip) -> Clip:
    """With the hands of one frame only."""
    if not len(seen := frames_with(clip, *SLOTS)):
        return clip
    kept, changed = random_for(clip).choice(seen), replaced(clip, HANDS, np.nan)
    changed[kept] = clip[kept]
    return changed


def _mirrored(clip: Clip) -> Clip:
    """As MediaPipe sees a mirror image: it takes the right side for the left."""
    return replaced(clip, MODEL_POINTS, clip[:, [MIRROR[point] for point in MODEL_POINTS]] * (-1, 1, 1) + (1, 0, 0))


def _wait(clip: Clip, lowered: bool = True, sway: float = _SWAY, seconds: int = 5) -> Clip:
    """After a wait in which the hands sway, and then lift a little. Unless `lowered`, where they are first seen."""
    rng, count = random_for(clip), seconds * FPS
    if not len(seen := frames_with(clip, *SLOTS)):
        return clip
    wait, time = np.repeat(clip[seen[:1]], count, 0), np.arange(count)[:, None, None]
    waist = np.nanmean(clip[:, SHOULDERS, 1]) + 2 * np.nanmean(clip[:, SHOULDERS, 1] - clip[:, POSE[:1], 1])
    for hand, wrist in zip(SLOTS, WRISTS, strict=True):
        drop = lowered * np.nan_to_num(max(waist - wait[0, hand[0], 1], 0))
        waves = np.sin(time * rng.uniform(0.1, 0.5, 3) + rng.uniform(0, 6, 3)) + rng.normal(0, 0.3, (count, 1, 3))
        lift = _LIFT * np.clip((time - rng.integers(count // 5, count - 5)) / 5, 0, 1)
        wait[:, [*hand, *range(wrist, wrist + 7, 2)]] += sway * waves + (drop - lift) * _DOWN
    return np.concatenate([wait, clip])


def _reach_for_a_key(clip: Clip) -> Clip:
    """After the sign and a wait, a hand comes up for half a second, as if to stop the recording."""
    if not len(seen := frames_with(clip, *SLOTS)):
        return clip
    reach = np.repeat(clip[seen[len(seen) // 4], None], FPS // 2, 0)
    reach[:, HANDS] += np.linspace(0.1, 0, len(reach))[:, None, None] * _DOWN
    return np.concatenate([_wait(clip[::-1])[::-1][: len(clip) + 2 * FPS], reach])


def _bystander(clip: Clip) -> Clip:
    """A hand waves beside the signer, and is put in whichever of the signer's slots is empty."""
    if not len(seen := frames_with(clip, RIGHT_HAND)):
        return clip
    shape = clip[seen[len(seen) // 2], RIGHT_HAND] - clip[seen[len(seen) // 2], RIGHT_HAND[0]]
    left, right = np.nanmean(clip[:, SHOULDERS], 0)
    place = left + 1.3 * (left - right) * (1, 0, 0) + 0.03 * np.sin(np.arange(len(clip)) / 3)[:, None, None]
    own = clip[:, LEFT_HAND]
    return replaced(clip, LEFT_HAND, np.where(np.isnan(own), shape + place, own))


def _wrist_relative(clip: Clip) -> Clip:
    return replaced(clip, HANDS, np.concatenate([clip[:, hand] - clip[:, hand[:1]] for hand in SLOTS], 1))


CAMERAS: dict[str, Callable[[Clip], Clip]] = {
    "mirrored": _mirrored,
    "x squeezed from 1:1 to 16:9": lambda clip: clip * (9 / 16, 1, 1) + (7 / 32, 0, 0),
    "half the frame rate": lambda clip: clip[::2],
    "each end held for 50 frames": lambda clip: np.pad(clip, [(50, 50), (0, 0), (0, 0)], "edge"),
    "hand slots swapped": lambda clip: replaced(clip, HANDS, clip[:, RIGHT_HAND + LEFT_HAND]),
    "no face and no z": lambda clip: replaced(clip, FACE, np.nan) * (1, 1, 0),
    "a restless wait": _wait,
    "a restless wait at both ends": lambda clip: _wait(_wait(clip)[::-1])[::-1],
    "a restless wait of one second": lambda clip: _wait(clip, seconds=1),
    "a wait with four times the sway": lambda clip: _wait(clip, sway=4 * _SWAY),
    "a restless wait, not lowered": lambda clip: _wait(clip, lowered=False),
    "a wait and a reach for a key": _reach_for_a_key,
    "one ear missing": lambda clip: replaced(clip, EARS[:1], np.nan),
    "no shoulders": lambda clip: replaced(clip, SHOULDERS, np.nan),
    "no head": lambda clip: replaced(clip, FACE + POSE[:11], np.nan),
    "no arms": lambda clip: replaced(clip, POSE[13:], np.nan),
    "no pose": lambda clip: replaced(clip, POSE, np.nan),
    "a bystander's hand": _bystander,
    "hands measured from their wrists": _wrist_relative,
}
