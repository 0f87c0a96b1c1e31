"""The order of an array's parts, and landmarks under names that are not understood."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from slr_tf import InputError, read_clips, read_landmarks
from slr_tf.datasets.kaggle_layout import long_table, wide_table
from tests.readers.support import FACE, LEFT, PARTS, POSE, RIGHT, only, signed
from tests.support import random_clip

ORDERS = [order for count in (2, 3, 4) for order in permutations(PARTS, count) if "pose" in order]


def stacked(clip, order):
    return clip[:, np.concatenate([PARTS[name] for name in order])]


def flattened(clip, order):
    """As the tutorials do: the pose has a visibility, and a missing part is zeros."""
    parts = {name: clip[:, PARTS[name]] for name in order}
    parts["pose"] = np.dstack([parts["pose"], 0.9 + 0 * parts["pose"][..., 0]])
    return np.nan_to_num(np.hstack([part.reshape(len(clip), -1) for part in parts.values()]))


@pytest.mark.parametrize("order", ORDERS, ids=",".join)
@pytest.mark.parametrize("missing", [[], FACE, LEFT], ids=["whole", "no face", "one hand"])
def test_every_order_and_width_is_told(order, missing):
    clip = only(signed(), *(PARTS[name] for name in order))
    clip[:, missing] = np.nan
    for layout in (None, ",".join(order)):
        for array in (stacked(clip, order), flattened(clip, order), stacked(clip, order).reshape(len(clip), -1)):
            assert_array_equal(read_landmarks(array, layout=layout), clip)
        assert_array_equal(read_landmarks(stacked(clip, order)[..., :2], layout=layout), clip * (1, 1, 0))


def test_real_clips_are_read_in_every_order_or_refused(originals):
    usual_but_for_hands = ("face", "right_hand", "pose", "left_hand"), ("pose", "face", "right_hand", "left_hand")
    for clip in map(read_landmarks, originals):
        shows_sides = np.isfinite(clip[:, [LEFT[0], RIGHT[0]], 0]).sum() >= 16
        for order, pack in product(permutations(PARTS), (stacked, flattened)):
            assert_array_equal(read_landmarks(pack(clip, order), layout=",".join(order)), clip)
            if shows_sides or order.index("left_hand") < order.index("right_hand"):
                assert_array_equal(read_landmarks(pack(clip, order)), clip)
            elif order not in usual_but_for_hands:
                try:
                    assert_array_equal(read_landmarks(pack(clip, order)), clip)
                except InputError as refusal:
                    assert "give --layout" in str(refusal)


def test_a_short_clip_of_one_hand_is_read_only_where_wrists_and_custom_agree():
    clip, citizen = only(signed(6), FACE, POSE, RIGHT), ("pose", "right_hand", "left_hand", "face")
    assert_array_equal(read_landmarks(stacked(clip, citizen)[..., :2]), clip * (1, 1, 0))
    clip[:, POSE[15:17]] = clip[:, POSE[[16, 15]]]
    assert_array_equal(read_landmarks(clip), clip)
    assert_array_equal(read_landmarks(stacked(clip, citizen), layout=",".join(citizen)), clip)
    assert_array_equal(read_landmarks(stacked(clip, citizen)[..., :2]), clip * (1, 1, 0))
    with pytest.raises(InputError, match="give --layout"):
        read_landmarks(flattened(clip, ("pose", "left_hand", "right_hand")))


@pytest.mark.parametrize(
    "wrong",
    ["pose,left_hand,right_hand,face", "pose,face,right_hand,left_hand", "face,left_hand,pose,right_hand"],
)
def test_a_layout_that_the_body_contradicts_is_refused(wrong):
    order = ("pose", "right_hand", "left_hand", "face")
    with pytest.raises(InputError, match=f"contradicts --layout {wrong}; it is {','.join(order)},"):
        read_landmarks(stacked(signed(), order), layout=wrong)


@pytest.mark.parametrize(
    "order",
    [
        ("left_hand", "right_hand", "face", "pose"),
        ("face", "left_hand", "right_hand", "pose"),
        ("face", "pose", "left_hand", "right_hand"),
    ],
)
def test_hands_with_no_pose_need_a_layout_and_none_is_suggested(order):
    clip = only(signed(), LEFT, RIGHT)
    with pytest.raises(InputError, match="give --layout") as refusal:
        read_landmarks(stacked(clip, order))
    assert "_hand," not in str(refusal.value)
    assert_array_equal(read_landmarks(stacked(clip, order), layout=",".join(order)), clip)


def test_hands_beside_a_pose_with_no_arms_are_not_taken_for_the_face():
    clip = only(signed(), LEFT, POSE[:13], RIGHT)
    with pytest.raises(InputError, match="give --layout"):
        read_landmarks(flattened(clip, ("pose", "left_hand", "right_hand", "face")))


def test_a_few_frames_in_the_wrong_slot_do_not_swap_the_hands():
    clip = only(signed(), POSE, RIGHT)
    middle = slice(len(clip) // 2 - 1, len(clip) // 2 + 2)
    clip[middle, LEFT], clip[middle, RIGHT] = clip[middle, RIGHT], np.nan
    assert_array_equal(read_landmarks(clip), clip)


def test_every_array_of_an_npz_is_read_or_named(tmp_path, caplog):
    clip, path = only(signed(), LEFT, POSE, RIGHT), tmp_path / "clip.npz"
    parts = {"pose": clip[:, POSE], "lh": clip[:, LEFT], "RH": clip[:, RIGHT].reshape(-1, 63)}
    np.savez(path, **parts, fps=25, times=np.arange(len(clip)), sharpness=np.ones((len(clip), 5)))
    assert_array_equal(read_landmarks(path), clip)
    assert "sharpness" in caplog.text
    for extra, cause in (
        ({"mouth": clip[:, :40]}, "mouth looks like landmarks"),
        ({"main": clip[:, LEFT].reshape(-1, 63)}, "main looks like landmarks"),
        ({"left_hand": clip[:, LEFT]}, "lh and left_hand are both"),
    ):
        np.savez(path, **parts, **extra)
        with pytest.raises(InputError, match=cause):
            read_landmarks(path)


@pytest.mark.parametrize(
    ("rename", "cause"),
    [
        (lambda name: name.replace("left_hand", "lh"), "x_lh_0 are not understood"),
        (lambda name: f"{name[2:]}.{name[0]}" if "right" in name else name, r"right_hand_0\.x are not understood"),
        (lambda name: name.replace("y_pose_3", "other_3"), "no column y_pose_3"),
    ],
)
def test_columns_of_landmarks_are_never_dropped(tmp_path, rename, cause):
    wide_table({1: random_clip(0, 2)}).rename(columns=rename).to_csv(tmp_path / "clip.csv")
    with pytest.raises(InputError, match=cause):
        read_landmarks(tmp_path / "clip.csv")


@pytest.mark.parametrize("first_frame", [0, 100])
def test_a_long_table_may_hold_several_sequences(tmp_path, first_frame):
    clips, path = {"a": random_clip(0, 3), "b": random_clip(1, 2)}, tmp_path / "clips.parquet"
    tables = [long_table(clip).assign(sequence_id=name) for name, clip in clips.items()]
    tables[1]["frame"] += first_frame
    for table in (pd.concat(tables), pd.concat(tables).sample(frac=1, random_state=0)):
        table.to_parquet(path)
        np.testing.assert_equal(dict(read_clips(path)), clips)
    with pytest.raises(InputError, match="several clips"):
        read_landmarks(path)

    pd.concat([tables[0].assign(x=640.0), tables[1]]).to_parquet(path)
    assert list(dict(read_clips(path, faults=(faults := {})))) == ["b"]
    assert "like pixels" in faults["a"]
