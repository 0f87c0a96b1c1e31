"""Every format against the clip that it was written from."""

import io
import os
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pose_format import Pose
from pose_format.numpy import NumPyPoseBody
from pose_format.pose_header import PoseHeader, PoseHeaderComponent, PoseHeaderDimensions

from slr_tf import InputError, read_clips, read_landmarks
from slr_tf.core.landmarks import HAND_NAMES, MODEL_POINTS, POSE_NAMES
from slr_tf.datasets.kaggle_layout import long_table, wide_table
from tests.readers.support import FACE, LEFT, PARTS, POSE, RIGHT, points_of
from tests.support import fuzz, random_clip


def with_irises(clip):
    return np.concatenate([clip[:, FACE], clip[:, :10], clip[:, 468:]], 1)


def tutorial(clip):
    pose = np.concatenate([clip[:, POSE], np.full((len(clip), 33, 1), 0.9)], -1)
    parts = (pose, clip[:, FACE], clip[:, LEFT], clip[:, RIGHT])
    return np.nan_to_num(np.concatenate([part.reshape(len(clip), -1) for part in parts], 1))


def write_frames(path, clip):
    path.mkdir()
    for number, frame in enumerate(tutorial(clip)):
        np.save(path / f"{number}.npy", frame)


def write_pose(path, clip, scale=(640, 360, 1)):
    names = {"FACE": list(map(str, range(468))), "LEFT_HAND": HAND_NAMES, "POSE": POSE_NAMES, "RIGHT_HAND": HAND_NAMES}
    # Backwards, so that only the names can put the points in order.
    components = [
        PoseHeaderComponent(f"{part}_LANDMARKS", list(points)[::-1], [(0, 1)], [(0, 0, 0)], "XYZC")
        for part, points in list(names.items())[::-1]
    ]
    values = clip[:, None, ::-1] * scale
    body = NumPyPoseBody(25, np.nan_to_num(values, nan=7), 1.0 - np.isnan(values[..., 0]))
    with open(path, "wb") as file:
        Pose(PoseHeader(0.2, PoseHeaderDimensions(640, 360, 0), components), body).write(file)


WRITERS = {
    "long.parquet": lambda path, clip: long_table(clip).to_parquet(path),
    "long.csv": lambda path, clip: long_table(clip).sample(frac=1, random_state=0).to_csv(path),
    "commas.csv": lambda path, clip: long_table(clip).to_csv(path, sep=";", decimal=",", index=False),
    "wide.parquet": lambda path, clip: wide_table({5: clip}).to_parquet(path),
    "wide.tsv": lambda path, clip: wide_table({5: clip}).iloc[::-1, ::-1].to_csv(path, sep="\t"),
    "plain.npy": np.save,
    "fortran.npy": lambda path, clip: np.save(path, np.asfortranarray(np.nan_to_num(clip), ">f8")),
    "irises.npy": lambda path, clip: np.save(path, with_irises(clip)),
    "tutorial.npy": lambda path, clip: np.save(path, tutorial(clip)),
    "one.npz": lambda path, clip: np.savez_compressed(path, fps=25, keypoints=clip, label="hello"),
    "parts.npz": lambda path, clip: np.savez(path, **{name: clip[:, points] for name, points in PARTS.items()}),
    "frames": write_frames,
    "holistic.pose": write_pose,
    "deep.pose": lambda path, clip: write_pose(path, clip, (640, 360, 640)),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", WRITERS)
def test_a_random_clip_comes_back(tmp_path, name, seed):
    clip = random_clip(seed, (1, 12, 5)[seed])
    WRITERS[name](tmp_path / name, clip)
    assert_allclose(read_landmarks(tmp_path / name), clip, rtol=2e-7 * name.endswith(".pose"), strict=True)
    assert_allclose(next(read_clips(tmp_path / name, MODEL_POINTS))[1], clip[:, MODEL_POINTS], rtol=2e-7)


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "frames"])
def test_damaged_files_end_only_in_clear_errors(tmp_path, name):
    WRITERS[name](tmp_path / name, random_clip(0, 2))
    assert fuzz(tmp_path / name, read_landmarks, 100) >= 10


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(("factor", "cause"), [(640, "like pixels"), (1e60, "infinite")])
@pytest.mark.filterwarnings("ignore:overflow")
def test_pixels_and_infinities_never_pass(tmp_path, name, factor, cause):
    WRITERS[name](tmp_path / name, random_clip(0, 2).astype(float) * factor)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_landmarks(tmp_path / name)


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".npy", ".npz", ".pose", ".docx"])
def test_missing_empty_and_wrong_files_are_named(tmp_path, suffix):
    path = tmp_path / f"clip{suffix}"
    for content, cause in (
        (None, "No such file"),
        (b"", "it is empty"),
        (b"\x89PNG" * 99, "parquet|UTF-8|not |none of"),
    ):
        if content is not None:
            path.write_bytes(content)
        with pytest.raises(InputError, match=rf"clip\{suffix}: .*({cause})"):
            read_landmarks(path)


@pytest.mark.parametrize(("name", "cause"), [("data.pickle", "it is a pickle"), ("hello.h5", "HDF5")])
def test_common_forms_that_are_not_read_say_what_to_save(tmp_path, name, cause):
    (tmp_path / name).write_text("unread")
    with pytest.raises(InputError, match=rf"{cause}.*\.npy"):
        read_landmarks(tmp_path / name)


def test_arrays_of_two_axes_and_of_named_parts():
    clip = random_clip(0, 4)
    assert_array_equal(read_landmarks(clip[..., :2]), clip * (1, 1, 0))
    hands = clip[:, np.r_[RIGHT, LEFT]]
    clip[:, np.r_[FACE, POSE]] = np.nan
    for array in (hands, hands.reshape(4, 126)):
        assert_array_equal(read_landmarks(array, layout="right_hand, left_hand"), clip)


@pytest.mark.parametrize(
    ("shape", "layout", "cause"),
    [
        ((4, 75, 3), None, "give --layout the names of its parts"),
        ((4, 1629), None, "--layout"),
        ((4, 99), None, "does not tell"),
        ((4, 75, 3), "pose,left_hand", "does not fit the layout"),
        ((4, 75, 3), "pose,hands", "not a list of some of"),
        ((2, 4, 543, 3), None, "not that of one clip"),
        ((0, 543, 3), None, "no frames"),
    ],
)
def test_an_array_that_cannot_be_told_is_refused(tmp_path, shape, layout, cause):
    np.save(tmp_path / "clip.npy", np.ones(shape))
    with pytest.raises(InputError, match=cause):
        read_landmarks(tmp_path / "clip.npy", layout=layout)


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    for save, name in ((np.save, "clip.npy"), (np.savez, "clip.npz")):
        save(tmp_path / name, np.array([Trap()]))
        with pytest.raises(InputError, match="never unpickled"):
            read_landmarks(tmp_path / name)
    assert not (tmp_path / "sprung").exists()


def test_limits_are_met_before_anything_is_loaded(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (10**9, 543, 3)})
    (tmp_path / "long.npy").write_bytes(header.getvalue())
    with zipfile.ZipFile(tmp_path / "long.npz", "w") as archive:
        archive.writestr("clip.npy", header.getvalue())
    for name in ("large.csv", "large.pose"):
        with open(tmp_path / name, "wb") as file:
            file.truncate(2**30 + 1)
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="past the limit"):
            read_landmarks(path)


def test_a_folder_of_frames_must_be_one_clip(tmp_path):
    write_frames(tmp_path / "clip", random_clip(0, 3))
    np.save(tmp_path / "clip/3.npy", np.ones(258))
    with pytest.raises(InputError, match=r"clip: 3\.npy: its shape \[258\]"):
        read_landmarks(tmp_path / "clip")
    (tmp_path / "clip/3.npy").rename(tmp_path / "clip/other_3.npy")
    with pytest.raises(InputError, match="differ in one number"):
        read_landmarks(tmp_path / "clip")


def test_real_pose_files(shared, tmp_path):
    folder = shared / "data/pose-files"
    (full,) = folder.glob("8*.pose")
    pose, clip = Pose.read(full.read_bytes()), read_landmarks(full)
    expected = pose.body.data[:, 0, np.r_[33:501, 511:532, :33, 532:553]].filled(np.nan) / (640, 360, 1)
    assert_allclose(clip, expected, rtol=1e-6)
    assert (pose.header.components[0].points, pose.header.components[2].points) == ([*POSE_NAMES], [*HAND_NAMES])

    reduced = read_landmarks(folder / "mediapipe.pose")
    seen = np.flatnonzero(~np.isnan(reduced).all((0, 2)))
    assert (seen[:3].tolist(), set(seen) & set(POSE)) == ([0, 7, 10], set(POSE[[11, 12, 13, 14, 15, 16, 23, 24]]))
    assert np.nanmedian(np.abs(reduced[:, RIGHT[0], :2] - reduced[:, POSE[16], :2])) < 0.03
    with pytest.raises(InputError, match="OpenPose"):
        read_landmarks(folder / "openpose.pose")
    with open(tmp_path / "normalised.pose", "wb") as file:
        pose.normalize().write(file)
    with pytest.raises(InputError, match="normalised"):
        read_landmarks(tmp_path / "normalised.pose")


def legacy(values):
    return SimpleNamespace(landmark=points) if (points := points_of(values)) else None


def test_mediapipe_results_of_both_apis():
    clip = random_clip(0, 12)
    clip[:, POSE[15:17]] = np.where(np.isnan(clip[:, POSE[15:17]]), np.nan, np.nan_to_num(clip[:, [468, 522]], nan=0.5))

    def hands(frame):
        return [
            (side, frame[points]) for side, points in (("Right", RIGHT), ("Left", LEFT)) if points_of(frame[points])
        ]

    def tasks_trackers(frame):
        return (
            SimpleNamespace(pose_landmarks=list(filter(None, [points_of(frame[POSE])]))),
            SimpleNamespace(face_landmarks=list(filter(None, [points_of(frame[np.r_[FACE, :10]])]))),
            SimpleNamespace(
                hand_landmarks=[points_of(hand) for _, hand in hands(frame)],
                handedness=[[SimpleNamespace(category_name=side, score=0.9)] for side, _ in hands(frame)],
            ),
        )

    def legacy_hands(frame):
        sides = [SimpleNamespace(label={"Left": "Right", "Right": "Left"}[side], score=0.9) for side, _ in hands(frame)]
        return SimpleNamespace(
            multi_hand_landmarks=[legacy(hand) for _, hand in hands(frame)] or None,
            multi_handedness=[SimpleNamespace(classification=[side]) for side in sides] or None,
        )

    for wrap in (legacy, points_of):
        results = [
            SimpleNamespace(**{f"{name}_landmarks": wrap(frame[at]) for name, at in PARTS.items()}) for frame in clip
        ]
        assert_array_equal(read_landmarks(results), clip)
    assert_array_equal(read_landmarks(list(map(tasks_trackers, clip))), clip)
    clip[:, np.r_[FACE, POSE]] = np.nan
    assert_array_equal(read_landmarks(list(map(legacy_hands, clip))), clip)

    result = legacy_hands(frame := random_clip(1, 1, gaps=0)[0])
    result.multi_handedness[1].classification[0] = SimpleNamespace(label="Left", score=0.6)
    assert_array_equal(read_landmarks(result)[0, np.r_[LEFT, RIGHT]], frame[np.r_[LEFT, RIGHT]])
    with pytest.raises(InputError, match="frame 1 is a NoneType"):
        read_landmarks([result, None])
