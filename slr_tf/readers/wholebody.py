"""COCO-WholeBody's 133 points, as RTMPose and MMPose write them, in the places of MediaPipe's."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.landmarks import LEFT_HAND, NUM_POINTS, POSE, RIGHT_HAND, Clip
from slr_tf.readers.checks import DAMAGE, check_file_size, check_frame_count
from slr_tf.readers.unread import head

POINTS = 133
_LEFT, _RIGHT, _FIRST_LIP = range(91, 112), range(112, 133), 71
_BODY = (0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28)
_LIPS = (61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91, 78, 81, 13, 311, 308, 402, 14, 178)
# The pose's corners of the mouth, knuckles, heels and toes, of which COCO has its own in other parts.
_REST_OF_POSE = {9: 77, 10: 71, 17: 108, 18: 129, 19: 96, 20: 117, 21: 93, 22: 114, 29: 19, 30: 22, 31: 17, 32: 20}
# For each of MediaPipe's points that has one, COCO's.
_SOURCES = {
    **{POSE[point]: source for source, point in enumerate(_BODY)},
    **{POSE[point]: source for point, source in _REST_OF_POSE.items()},
    **{point: source for source, point in enumerate(_LIPS, _FIRST_LIP)},
    **dict(zip(LEFT_HAND + RIGHT_HAND, (*_LEFT, *_RIGHT), strict=True)),
}
_LEAST_CONFIDENCE = 0.3  # below which MMPose does not draw a point


def is_wholebody(shape: tuple[int, ...]) -> bool:
    """[frames, 133, axes], perhaps with an axis for people after the frames'."""
    return len(shape) in (3, 4) and shape[-2] == POINTS and shape[-1] in (2, 3)


def from_wholebody(array: NDArray) -> Clip:
    """The axes are x, y and perhaps a confidence. Of several people, the one who is seen best is read."""
    people = array.astype(np.float32).reshape(len(array), *(array.shape[1:-2] or (1,)), *array.shape[-2:])
    scores = np.nan_to_num(people[..., 2]) if array.shape[-1] == 3 else np.ones(people.shape[:-1], np.float32)
    if (scores < -1).any():
        raise InputError(f"its {POINTS} points have a third value that is no confidence; leave depth out")
    if people.shape[1] != 1 and array.shape[-1] == 2:
        raise InputError(f"it has {people.shape[1]} people, and no confidences to tell the signer by")
    best = np.arange(len(people)), scores.sum(-1).argmax(1)
    points, scores = people[best][..., :2], scores[best]
    for hand in (_LEFT, _RIGHT):  # MediaPipe gives a hand whole or not at all
        scores[:, hand] = scores[:, hand].mean(1, keepdims=True)
    points[scores < _LEAST_CONFIDENCE] = np.nan
    clip = np.full((len(points), NUM_POINTS, 3), np.nan, np.float32)
    clip[:, list(_SOURCES), :2] = points[:, list(_SOURCES.values())]
    return clip


def is_mmpose_json(path: Path) -> bool:
    return path.suffix.lower() == ".json" and any(key in head(path) for key in (b'"frame_id"', b'"meta_info"'))


def read_mmpose_json(path: Path) -> Clip:
    """A list of frames with their `instances`, which MMPose's demo scripts put under `instance_info`."""
    check_file_size(path)
    with blaming(f"it is damaged, or not MMPose's results for a video with {POINTS} points", *DAMAGE):
        content = json.loads(path.read_bytes())
        frames = content["instance_info"] if isinstance(content, dict) else content
        points = []
        for frame in frames:
            person = max(frame["instances"], key=lambda each: sum(each["keypoint_scores"]), default=None)
            found = np.c_[person["keypoints"], person["keypoint_scores"]] if person else np.zeros((POINTS, 3))
            points.append(found.astype(np.float32).reshape(POINTS, 3))
    check_frame_count(len(points))
    return from_wholebody(np.reshape(points, (-1, POINTS, 3)))
