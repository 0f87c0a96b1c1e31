"""MediaPipe's own result objects, from the legacy and the Tasks API. They are told apart by their attributes."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import NUM_POINTS, PARTS, Clip
from slr_tf.readers.arrays import from_parts
from slr_tf.readers.body import Body, is_on_arm
from slr_tf.readers.checks import check_frame_count, check_values
from slr_tf.readers.geometry import HANDS
from slr_tf.readers.metres import ADVICE

_FIELDS = {f"{name}_landmarks": name for name in PARTS} | {"multi_face_landmarks": "face"}
# Legacy Hands takes every image for a mirrored one, so its "Left" is the hand that Holistic calls right.
_HAND_FIELDS = {
    "multi_hand_landmarks": ("multi_handedness", {"Left": "right_hand", "Right": "left_hand"}),
    "hand_landmarks": ("handedness", {"Left": "left_hand", "Right": "right_hand"}),
}
_IMAGE_FIELDS = (*_FIELDS, *_HAND_FIELDS)
_WORLD_FIELDS = tuple(field.replace("_landmarks", "_world_landmarks") for field in _IMAGE_FIELDS)


class _Hand(NamedTuple):
    points: list[tuple[float, float, float]]
    slot: str  # by the tracker's label
    score: float


def is_result(frame: Any) -> bool:
    """Whether this is one frame's result, or a tuple of those of several trackers."""
    return _is_single(frame) or (isinstance(frame, tuple) and bool(frame) and all(map(_is_single, frame)))


def is_one_frame_of_results(source: Any) -> bool:
    """A tuple may also be a clip. It is one frame if no two of its results come from the same kind of tracker."""
    if _is_single(source):
        return True
    if not is_result(source):
        return False
    kinds = {tuple(hasattr(result, field) for field in _IMAGE_FIELDS) for result in source}
    return len(kinds) == len(source)


def from_results(frames: Sequence[Any]) -> Clip:
    check_frame_count(len(frames))
    clip = np.empty((len(frames), NUM_POINTS, 3), np.float32)
    for number, frame in enumerate(frames):
        if not is_result(frame):
            raise InputError(f"frame {number} is a {type(frame).__name__}, not a MediaPipe result")
        clip[number] = _read_frame([frame] if _is_single(frame) else frame)
    return clip


def _is_single(result: Any) -> bool:
    return any(hasattr(result, field) for field in (*_IMAGE_FIELDS, *_WORLD_FIELDS))


def _read_frame(results: Sequence[Any]) -> Clip:
    parts, hands = {}, []
    for result in results:
        if not any(hasattr(result, field) for field in _IMAGE_FIELDS):
            raise InputError(f"it holds only metres; {ADVICE}")
        for field, name in _FIELDS.items():
            if found := _unwrap(getattr(result, field, None)):
                # Pose and face trackers give a list of people.
                parts[name] = [_coordinates(found if hasattr(found[0], "x") else found[0])]
        for field, (side_field, slots) in _HAND_FIELDS.items():
            if found := getattr(result, field, None):
                for hand, sides in zip(found, getattr(result, side_field), strict=True):
                    side = getattr(sides, "classification", sides)[0]
                    label = side.label if hasattr(side, "label") else side.category_name
                    hands.append(_Hand(_coordinates(hand), slots[label], side.score))
    frame = from_parts(parts, 1)[0]
    if not hands:
        return frame
    # Before any is left out as a bystander's, which a hand in metres would look like.
    check_values(np.concatenate([from_parts(parts | {HANDS[0]: [hand.points]}, 1) for hand in hands]))
    return from_parts(parts | {slot: [hand.points] for slot, hand in _sort(hands, Body.of(frame)).items()}, 1)[0]


def _sort(hands: list[_Hand], body: Body) -> dict[str, _Hand]:
    """The signer's hands, each in the slot of the nearer wrist. Labels decide only what the pose leaves open."""

    def cost(pair: tuple[_Hand | None, ...]) -> tuple[int, float, float, float]:
        placed = [(side, hand) for side, hand in enumerate(pair) if hand]
        distances = [body.distances(hand.points[0][:2])[side] for side, hand in placed]
        labelled = sum(hand.score for side, hand in placed if hand.slot == HANDS[side])
        return -sum(map(is_on_arm, distances)), sum(distances), -labelled, -sum(hand.score for _, hand in placed)

    best = min(permutations([*hands, None, None], 2), key=cost)
    return {slot: hand for slot, hand in zip(HANDS, best, strict=True) if hand}


def _coordinates(landmarks: Any) -> list[tuple[float, float, float]]:
    return [(at.x, at.y, at.z) for at in _unwrap(landmarks)]


def _unwrap(landmarks: Any) -> Any:
    return getattr(landmarks, "landmark", landmarks)
