"""MediaPipe's own result objects, from the legacy and the Tasks API. They are told apart by their attributes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from slr_tf.errors import InputError
from slr_tf.landmarks import NUM_POINTS, PARTS, Clip
from slr_tf.readers.arrays import from_parts
from slr_tf.readers.checks import check_frame_count

_FIELDS = {f"{name}_landmarks": name for name in PARTS} | {"multi_face_landmarks": "face"}
# Legacy Hands takes every image for a mirrored one, so its "Left" is the hand that Holistic calls right.
_HAND_FIELDS = {
    "multi_hand_landmarks": ("multi_handedness", {"Left": "right_hand", "Right": "left_hand"}),
    "hand_landmarks": ("handedness", {"Left": "left_hand", "Right": "right_hand"}),
}


def is_result(frame: Any) -> bool:
    """Whether this is one frame's result, or a tuple of those of several trackers."""
    return _is_single(frame) or (isinstance(frame, tuple) and bool(frame) and all(map(_is_single, frame)))


def from_results(frames: Sequence[Any]) -> Clip:
    check_frame_count(len(frames))
    clip = np.empty((len(frames), NUM_POINTS, 3), np.float32)
    for number, frame in enumerate(frames):
        if not is_result(frame):
            raise InputError(f"frame {number} is a {type(frame).__name__}, not a MediaPipe result")
        parts = {
            name: part for each in ([frame] if _is_single(frame) else frame) for name, part in _parts(each).items()
        }
        clip[number] = from_parts({name: [[(at.x, at.y, at.z) for at in part]] for name, part in parts.items()}, 1)[0]
    return clip


def _is_single(result: Any) -> bool:
    return any(hasattr(result, field) for field in (*_FIELDS, *_HAND_FIELDS))


def _parts(result: Any) -> dict[str, Any]:
    parts = {}
    for field, name in _FIELDS.items():
        if found := _unwrap(getattr(result, field, None)):
            # Pose and face trackers give a list of people.
            parts[name] = found if hasattr(found[0], "x") else _unwrap(found[0])
    for field, (side_field, slots) in _HAND_FIELDS.items():
        if hands := getattr(result, field, None):
            sides = [getattr(each, "classification", each)[0] for each in getattr(result, side_field)]
            for hand, side in sorted(zip(hands, sides, strict=True), key=lambda pair: -pair[1].score):
                # Two hands may get the same side. The less certain one takes the other slot.
                wanted = slots[side.label if hasattr(side, "label") else side.category_name]
                if free := [slot for slot in (wanted, *slots.values()) if slot not in parts]:
                    parts[free[0]] = _unwrap(hand)
    return parts


def _unwrap(landmarks: Any) -> Any:
    return getattr(landmarks, "landmark", landmarks)
