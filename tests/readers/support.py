"""A clip with a real body's geometry, and stand-ins for MediaPipe's results."""

from types import SimpleNamespace

import numpy as np

from slr_tf.datasets.synthetic.signer import Signer

FACE, LEFT, POSE, RIGHT = np.r_[:468], np.r_[468:489], np.r_[489:522], np.r_[522:543]
PARTS = {"face": FACE, "left_hand": LEFT, "pose": POSE, "right_hand": RIGHT}


def signed(frames=None):
    """A sign with both hands, in frames that show both, well apart."""
    clip = Signer.number(0).sign("hello", np.random.default_rng(0))
    clip[:, LEFT] = clip[:, RIGHT] - clip[:, RIGHT[:1]]
    clip[:, POSE[15]] = clip[:, POSE[16]] + (0.3, 0, 0)
    clip[:, LEFT] = clip[:, LEFT] * (-1, 1, 1) + clip[:, POSE[15:16]]
    return clip[~np.isnan(clip[:, RIGHT]).any((1, 2))][:frames]


def only(clip, *parts):
    kept = np.full_like(clip, np.nan)
    kept[:, np.concatenate(parts)] = clip[:, np.concatenate(parts)]
    return kept


def wrist_relative(clip):
    clip = clip.copy()
    for hand in (LEFT, RIGHT):
        clip[:, hand] -= clip[:, hand[:1]]
    return clip


def points_of(values):
    return [] if np.isnan(values).all() else [SimpleNamespace(x=x, y=y, z=z) for x, y, z in values]


def pose_result(frame):
    return SimpleNamespace(pose_landmarks=list(filter(None, [points_of(frame[POSE])])))


def hands_result(legacy=False, **hands):
    """Each hand under its label, to which underscores may be added. Earlier hands score higher."""
    found = {label: points for label, values in hands.items() if (points := points_of(values))}
    sides = [(label.rstrip("_"), 0.99 - at / 10) for at, label in enumerate(found)]
    if legacy:
        return SimpleNamespace(
            multi_hand_landmarks=[SimpleNamespace(landmark=points) for points in found.values()] or None,
            multi_handedness=[
                SimpleNamespace(classification=[SimpleNamespace(label=label, score=score)]) for label, score in sides
            ],
        )
    handedness = [[SimpleNamespace(category_name=label, score=score)] for label, score in sides]
    return SimpleNamespace(hand_landmarks=list(found.values()), handedness=handedness)
