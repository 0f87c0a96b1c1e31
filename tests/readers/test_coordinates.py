"""Wrist-relative hands, metres, and the hands of hand trackers."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from slr_tf import InputError, read_clips, read_landmarks
from slr_tf.core.landmarks import MODEL_POINTS
from tests.readers.support import LEFT, POSE, RIGHT, hands_result, only, pose_result, signed, wrist_relative
from tests.readers.test_formats import WRITERS

FORMS = [name for name in WRITERS if not name.endswith(".pose")]


@pytest.mark.parametrize("name", FORMS)
def test_a_wrist_at_zero_is_kept_unless_the_hand_is_all_zeros(tmp_path, name):
    clip = wrist_relative(signed(frames=4))
    clip[1, RIGHT] = np.nan
    WRITERS[name](tmp_path / name, np.nan_to_num(clip))
    assert_array_equal(read_landmarks(tmp_path / name), clip)
    assert_array_equal(next(read_clips(tmp_path / name, MODEL_POINTS))[1], clip[:, MODEL_POINTS])


def test_a_wrist_relative_hand_alone_is_whole():
    clip = only(wrist_relative(signed()), RIGHT)
    assert_array_equal(read_landmarks(clip[:, RIGHT].reshape(-1, 63), layout="right_hand"), clip)
    assert_array_equal(read_landmarks(clip[:, RIGHT, :2], layout="right_hand"), clip * (1, 1, 0))
    results = [(hands_result(Right=frame[RIGHT]), pose_result(signed()[0])) for frame in clip]
    assert_array_equal(read_landmarks(results)[:, RIGHT], clip[:, RIGHT])


def about_the_hips(clip):
    return clip - clip[:, POSE[23:25]].mean(1, keepdims=True)


def about_the_palm(clip):
    clip = clip.copy()
    for hand in (LEFT, RIGHT):
        clip[:, hand] -= clip[:, hand].mean(1, keepdims=True) + 0.01
    return clip


METRES = {
    "a pose": lambda clip: only(about_the_hips(clip), POSE),
    "a pose and hands": about_the_hips,
    "hands about the hips": lambda clip: only(about_the_hips(clip), LEFT, RIGHT),
    "hands about the palm": lambda clip: only(about_the_palm(clip), LEFT, RIGHT),
    "hands beside a pose in fractions": about_the_palm,
}


@pytest.mark.parametrize("kind", METRES)
def test_metres_are_refused(tmp_path, kind):
    clip = METRES[kind](signed(frames=4))
    results = [(hands_result(Left=frame[LEFT], Right=frame[RIGHT]), pose_result(frame)) for frame in clip]
    for source in (clip, np.nan_to_num(clip), results):
        with pytest.raises(InputError, match=r"like metres.*world landmarks"):
            read_landmarks(source)
    for name in ("long.csv", "wide.parquet", "parts.npz", "tutorial.npy"):
        WRITERS[name](tmp_path / name, clip)
        with pytest.raises(InputError, match=f"{name}: .*like metres"):
            next(read_clips(tmp_path / name, MODEL_POINTS))


def test_a_result_of_world_landmarks_alone_is_refused():
    with pytest.raises(InputError, match="only metres"):
        read_landmarks([SimpleNamespace(pose_world_landmarks=[])])


def test_a_hand_that_leaves_the_picture_is_not_in_metres():
    clip = only(signed(), RIGHT)
    clip[..., 1] -= clip[:, RIGHT, 1].mean()
    assert_array_equal(read_landmarks(clip), clip)


@pytest.mark.parametrize("legacy", [False, True])
def test_hands_go_to_the_nearer_wrist_whatever_their_labels(legacy):
    frame = signed()[0]
    left, right, stranger = frame[LEFT], frame[RIGHT], frame[RIGHT] + (0.6, -0.3, 0)

    def read(pose, **hands):
        return read_landmarks([(hands_result(legacy, **hands), pose_result(pose))])[0, [LEFT, RIGHT]]

    one_wrist, nothing = frame.copy(), np.full_like(left, np.nan)
    one_wrist[POSE[15]] = np.nan
    for pose in (frame, one_wrist):
        for first, second in (("Left", "Right"), ("Right", "Left")):
            assert_allclose(read(pose, **{first: left, second: right}), [left, right])
            assert_allclose(read(pose, **{first: right}), [nothing, right])
            assert_allclose(read(pose, **{first: left}), [left, nothing])
    assert_allclose(read(frame, Right=stranger, Left=right), [nothing, right])
    assert_allclose(read(frame, Right=stranger, Left=left, Right_=right), [left, right])


def test_a_tuple_is_one_frame_of_several_trackers_or_a_clip_of_one():
    clip = only(signed(frames=2), LEFT, POSE, RIGHT)
    pair = hands_result(Left=clip[0, LEFT], Right=clip[0, RIGHT]), pose_result(clip[0])
    assert_array_equal(read_landmarks(pair), clip[:1])
    assert_array_equal(read_landmarks(tuple(map(pose_result, clip))), only(clip, POSE))
