""".pose files, through pose-format."""

from pathlib import Path

import numpy as np

from slr_tf.core.errors import InputError, blaming, needing_extra
from slr_tf.core.landmarks import FACE_WITH_IRISES, HAND_NAMES, NUM_POINTS, PARTS, POSE_NAMES, Clip
from slr_tf.readers.checks import DAMAGE, MAX_COORDINATE, check_file_size, check_frame_count, to_fractions
from slr_tf.readers.unread import OPENPOSE

_NAMES = {
    "face": tuple(map(str, range(FACE_WITH_IRISES))),
    "left_hand": HAND_NAMES,
    "pose": POSE_NAMES,
    "right_hand": HAND_NAMES,
}
_COMPONENTS = {f"{name.upper()}_LANDMARKS": name for name in PARTS}


def read_pose(path: Path) -> Clip:
    """Points are found by the names of their component and their own, so a reduced file reads like a full one."""
    with needing_extra("pose"):
        from pose_format import Pose
    check_file_size(path)
    with blaming("it is truncated, damaged or not a .pose file", *DAMAGE):
        pose = Pose.read(path.read_bytes())
    names = [component.name for component in pose.header.components]
    if "pose_keypoints_2d" in names or "BODY_135" in names:
        raise InputError(OPENPOSE)
    if not set(names) & set(_COMPONENTS):
        raise InputError(f"its components {names} are not MediaPipe Holistic's: {', '.join(_COMPONENTS)}")
    frames, people, _, axes = pose.body.data.shape
    check_frame_count(frames)
    size = pose.header.dimensions.width, pose.header.dimensions.height
    if people != 1 or axes < 2 or not all(size):
        raise InputError(f"it needs one person and an image size, and has {people} and {size[0]}x{size[1]}")

    values = np.where(pose.body.confidence[:, 0, :, None] > 0, np.ma.getdata(pose.body.data)[:, 0], np.nan)
    clip, first = np.full((frames, NUM_POINTS, 3), np.nan, np.float32), 0
    for component in pose.header.components:
        if part := _COMPONENTS.get(component.name):
            for at, name in enumerate(component.points, first):
                if name not in _NAMES[part]:
                    raise InputError(f"its {component.name} has a point {name!r}, which MediaPipe has not")
                if (index := _NAMES[part].index(name)) < len(PARTS[part]):
                    clip[:, PARTS[part][index], :axes] = values[:, at, :3]
        first += len(component.points)
    if np.fmax.reduce(np.abs(clip[..., :2]), axis=None, initial=0) < min(*size, MAX_COORDINATE) and min(size) > 1:
        raise InputError("its coordinates are not pixels of its image, so it was normalised; use the file from before")
    to_fractions(clip, size)
    return clip
