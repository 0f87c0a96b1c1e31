"""Data sets as they are distributed, and samples per row. Arrays stand in for videos."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pympi import Eaf

from slr_tf import InputError, read_clips
from slr_tf.core.landmarks import HANDS, LEFT_HAND, NOSE, RIGHT_HAND, SHOULDERS
from slr_tf.core.options import DataOptions
from slr_tf.datasets.index import read_index
from slr_tf.datasets.loading import load_clips
from tests.data_sets import clip_for, write_files
from tests.support import fuzz, python

SHAPES = np.random.default_rng(0).uniform(0.1, 0.9, (4, 21, 3)).round(4)
LABELS = ["A", "NA", "A", "007"]


def load(data, **options):
    loaded = load_clips(data, DataOptions(**options))
    return loaded.table, list(loaded.read(loaded.table))


def cells(table, *columns):
    return table[list(columns)].to_numpy().tolist()


def shape_table(name, axes="xyz"):
    columns = {name(point, axis): SHAPES[:, point, at] for at, axis in enumerate(axes) for point in range(21)}
    return pd.DataFrame({"label": LABELS, **columns})


@pytest.mark.parametrize("saving", [{}, {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"}, {"sep": "\t"}])
@pytest.mark.parametrize(
    "table",
    [
        shape_table(lambda point, axis: f"{point}_{axis}", "xy"),
        shape_table(lambda point, axis: f"{axis}{point + 1}").iloc[:, ::-1],
        pd.DataFrame(SHAPES.reshape(4, -1)).assign(letter=LABELS),
    ],
)
def test_a_row_is_a_held_shape(tmp_path, table, saving):
    table.to_csv(tmp_path / "shapes.csv", index=False, **saving)
    rows, clips = load(tmp_path)
    assert rows.label.tolist() == LABELS
    axes = table.shape[1] // 21
    assert_allclose(np.concatenate(clips)[:, RIGHT_HAND, :axes], SHAPES[..., :axes], atol=1e-6)
    assert np.isfinite(clips).all(-1).sum() == 4 * 21


@pytest.mark.parametrize("label_first", [True, False])
def test_rows_with_no_header_keep_their_wrist_and_take_names_by_line(tmp_path, label_first):
    values, numbers = (SHAPES - SHAPES[:, :1])[..., :2].reshape(4, -1), [1, 0, 1, 1]
    table = pd.DataFrame(values)
    table.insert(0 if label_first else 42, "label", numbers)
    table.to_csv(tmp_path / "keypoint.csv", header=False, index=False)
    (tmp_path / "keypoint_classifier_label.csv").write_text("open\nclosed\n", encoding="utf-8-sig")
    rows, clips = load(tmp_path)
    assert rows.label.tolist() == ["closed", "open", "closed", "closed"]
    assert_allclose(np.concatenate(clips)[:, RIGHT_HAND, :2].reshape(4, -1), values, atol=1e-6)
    (tmp_path / "keypoint_classifier_label.csv").write_text("open\n")
    with pytest.raises(InputError, match="has no name for the class 1"):
        read_index(tmp_path)


def test_class_numbers_as_numpy_writes_them(tmp_path):
    np.savetxt(tmp_path / "rows.csv", np.c_[[0, 12, 12, 3], SHAPES.reshape(4, -1)], delimiter=",")
    assert load(tmp_path)[0].label.tolist() == ["0", "12", "12", "3"]


def test_tables_of_samples_are_joined_unless_folders_of_signs_lie_beside_them(tmp_path):
    table = shape_table(lambda point, axis: f"left_{axis}{point}")
    for label, rows in table.groupby("label"):
        rows.to_csv(tmp_path / f"{label}.csv")
    rows, clips = load(tmp_path)
    assert rows.label.tolist() == sorted(LABELS)
    assert_allclose(clips[0][0, LEFT_HAND], SHAPES[3], atol=1e-6)
    table.drop(columns="left_y3").to_csv(tmp_path / "broken.csv")
    with pytest.raises(InputError, match=r"broken\.csv: its columns of 20 points"):
        read_index(tmp_path)
    write_files(tmp_path, ["hi/1.npy", "no/1.npy"])
    assert read_index(tmp_path).task.labels == ("hi", "no")


def test_the_frames_of_a_clip_are_not_taken_for_samples(tmp_path):
    table = shape_table(lambda point, axis: f"{axis}{point}")
    table.assign(frame=range(4)).to_csv(tmp_path / "named.csv", index=False)
    table.assign(label=range(4)).to_csv(tmp_path / "bare.csv", index=False, header=False)
    for name in ("named.csv", "bare.csv"):
        with pytest.raises(InputError):
            list(read_clips(tmp_path / name))


def test_damaged_rows_are_refused(tmp_path):
    shape_table(lambda point, axis: f"{axis}{point}").to_csv(tmp_path / "shapes.csv", index=False)
    assert fuzz(tmp_path / "shapes.csv", lambda path: list(read_clips(path)), trials=60) > 20


@pytest.mark.parametrize(("sides", "is_upwards"), [(("0", "1"), False), (("left", "right"), True)])
def test_spoter_has_a_clip_in_each_row(tmp_path, sides, is_upwards):
    clip = clip_for("spoter", 3)
    clip[:, NOSE, 1], clip[:, SHOULDERS, 1], clip[1, LEFT_HAND] = 0.2, 0.5, np.nan
    fingers = [name + joint for name in ("index", "middle", "ring", "little") for joint in ("MCP", "PIP", "DIP", "Tip")]
    names = ["wrist", "thumbCMC", "thumbMP", "thumbIP", "thumbTip", *fingers]
    joints = dict(zip((f"{name}_{side}" for side in sides for name in names), HANDS, strict=True))
    joints |= {"nose": NOSE, "leftShoulder": SHOULDERS[0], "rightShoulder": SHOULDERS[1]}
    stored = np.nan_to_num(clip * (1, -1, 1) + (0, 1, 0) if is_upwards else clip)
    row = {f"{name}_{'XY'[at]}": str(stored[:, point, at].tolist()) for name, point in joints.items() for at in (0, 1)}
    pd.DataFrame([{"labels": 7, **row, "neck_X": "[1]", "neck_Y": "[1]"}]).to_csv(tmp_path / "test.csv", index=False)
    rows, (read,) = load(tmp_path)
    assert cells(rows, "label", "split") == [["7", "test"]]
    assert_allclose(read[:, list(joints.values()), :2], clip[:, list(joints.values()), :2], atol=1e-6)
    assert np.isfinite(read[0, :, 0]).sum() == len(joints)


@pytest.mark.parametrize("labels", [np.array([1, 0]), np.eye(2)[::-1], np.array(["no", "hi"])])
def test_a_stack_loses_its_padding_and_keeps_its_splits(tmp_path, labels):
    stack = np.zeros((2, 4, 63))
    stack[0, :3], stack[1] = SHAPES[:3].reshape(3, -1), SHAPES.reshape(4, -1)
    for split, samples in (("train", stack), ("test", SHAPES[:2].reshape(2, -1))):
        np.save(tmp_path / f"X_{split}.npy", samples)
        np.save(tmp_path / f"y_{split}.npy", labels)
    (tmp_path / "label_map.json").write_text('{"hi": 0, "no": 1}')
    for data in (tmp_path, tmp_path / "X_train.npy"):
        rows, clips = load(data)
        expected = [["no", "", 3], ["hi", "", 4], ["no", "test", 1], ["hi", "test", 1]]
        assert cells(rows, "label", "split", "frames") == expected
        assert_allclose(clips[1][:, RIGHT_HAND], SHAPES, atol=1e-6)


def test_wlasl_is_read_uncut_and_its_missing_videos_are_counted(tmp_path, caplog):
    def instance(video, split):
        return {"video_id": video, "signer_id": 0, "split": split, "frame_start": 50, "frame_end": 90, "fps": 25}

    signs = [
        {"gloss": "book", "instances": [instance("001", "train"), instance("002", "val")]},
        {"gloss": "test", "instances": [instance("003", "test")]},
    ]
    texts = {"WLASL_v0.3.json": json.dumps(signs), "nslt_100.json": "{}", "missing.txt": "002"}
    rows, _ = load(write_files(tmp_path, ["videos/001.npy", "videos/003.npy", "raw_videos/001.npy"], texts))
    assert cells(rows, "path", "label", "signer", "split", "frames") == [
        ["videos/001.npy", "book", "0", "train", 2],
        ["videos/003.npy", "test", "0", "test", 2],
    ]
    assert "1 of the 3 videos are missing" in caplog.text


def test_autsl_has_no_header_and_its_signers_in_its_names(tmp_path):
    names = {"train": "signer0_sample1", "val": "signer1_sample1", "test": "signer2_sample7"}
    clips = [f"{split}/{name}_{kind}.npy" for split, name in names.items() for kind in ("color", "depth")]
    texts = {f"{split}_labels.csv": f"{name},41\n" for split, name in names.items()}
    rows, _ = load(write_files(tmp_path, clips, texts))
    assert cells(rows, "path", "label", "signer", "split") == [
        [f"{split}/{name}_color.npy", "41", name[:7], split] for split, name in names.items()
    ]


@pytest.mark.parametrize(
    ("folder", "header", "row", "clips"),
    [
        ("splits", "Participant ID,Video file,Gloss,ASL-LEX Code", "P1,{}.npy,HI,A_01", "videos"),
        ("Train_Test_Split", "Category,Word,Video,FilePath", "Greetings,HI,x,Greetings/{}.npy", "Greetings"),
    ],
)
def test_an_index_in_a_folder_of_splits_finds_its_files(tmp_path, folder, header, row, clips):
    texts = {f"{folder}/{split}.csv": f"{header}\n{row.format(name)}" for split, name in (("train", 1), ("test", 2))}
    write_files(tmp_path, [f"{clips}/1.npy", f"{clips}/2.npy"], texts)
    for data in (tmp_path, tmp_path / folder / "train.csv"):
        rows, read = load(data)
        assert cells(rows, "label", "split") == [["HI", ""], ["HI", "test"]]
        assert_array_equal(read[1][:, HANDS], clip_for(f"{clips}/2.npy")[:, HANDS])


def test_any_column_can_be_named(tmp_path):
    write_files(tmp_path, ["a.npy"], {"list.csv": "Clip,Meaning,sign,who\na.npy,hello,other,ana\n"})
    columns = {"path": "clip", "label": "Meaning", "signer": "who"}
    assert cells(load(tmp_path, columns=columns)[0], "path", "label", "signer") == [["a.npy", "hello", "ana"]]
    for wrong, cause in (({"split": "part"}, "no index with a column part"), ({"colour": "who"}, "colour is not one")):
        with pytest.raises(InputError, match=cause):
            load(tmp_path, columns=columns | wrong)
    with pytest.raises(InputError, match="--columns path=NAME"):
        read_index(tmp_path / "list.csv")


def test_times_in_landmarks_need_a_rate_unless_they_end_with_the_file(tmp_path):
    write_files(tmp_path, ["f.npy"], {"index.csv": "video,start,end,label\nf.npy,0:00.2,0:00.4,a\n"}, frames=12)
    assert cells(read_index(tmp_path).table, "frame_start", "frame_end") == [[7, 12]]
    write_files(tmp_path, ["f.npy"], frames=13)
    with pytest.raises(InputError, match="give --fps"):
        read_index(tmp_path)
    assert cells(load(tmp_path, fps=25)[0], "frame_start", "frame_end") == [[6, 10]]


def test_lists_of_starts_are_not_times(tmp_path):
    write_files(tmp_path, ["f.npy"], {"index.csv": "path,label,starts,ends\nf.npy,a,0 41,40 83\n"})
    assert load(tmp_path)[0].frames.tolist() == [2]


def test_an_elan_tier_is_chosen_by_name(tmp_path):
    document = Eaf()
    document.add_linked_file("file:///C:/elsewhere/my%20talk.npy", mimetype="video/mp4", time_origin=100)
    for tier, annotations in {
        "Gloss": [(300, 500, "no"), (0, 200, "hi"), (600, 700, " ")],
        "Notes": [(0, 9, "x")],
    }.items():
        document.add_tier(tier, part="ana")
        for annotation in annotations:
            document.add_annotation(tier, *annotation)
    document.to_file(str(write_files(tmp_path, ["my talk.npy"], frames=9) / "talk.eaf"))
    with pytest.raises(InputError, match="--tier; its tiers with annotations are 'Gloss', 'Notes'"):
        read_index(tmp_path)
    rows, _ = load(tmp_path, tier="Gloss", fps=10)
    assert cells(rows, "label", "signer", "frame_start", "frame_end") == [["hi", "ana", 2, 3], ["no", "ana", 5, 6]]
    assert fuzz(tmp_path / "talk.eaf", lambda path: read_index(path, DataOptions(tier="Gloss", fps=10)), trials=40) > 20


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("data.pickle", "x", "it is a pickle.*X.npy"),
        ("hello.h5", "x", "HDF5 files are not read"),
        ("hi/0/0.json", "[1, 2]", r"\.json files are not read"),
        ("hi/0/0_keypoints.json", '{"people":[{"pose_keypoints_2d":[]}]}', "OpenPose"),
        ("hi/1.HEIC", "x", "export them as JPEG"),
        ("coords.csv", "class," + ",".join(f"{a}{n}" for n in range(1, 502) for a in "xyzv"), "it has no hands"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_not_read_is_refused_by_its_name(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_index(write_files(tmp_path, [], {name: text}))


def test_a_fault_that_all_clips_share_is_stated_once(tmp_path):
    clips = [f"{sign}/{take}.npy" for sign in "ab" for take in range(3)]
    for name in clips:
        np.save(write_files(tmp_path, [name]) / name, clip_for(name) * (640, 480, 1))
    with pytest.raises(InputError, match=r"^no clip can be read:\n[^\n]*--image-size[^\n]*5 more like it\)$"):
        load_clips(tmp_path, skip_bad=True)
    assert_allclose(load(tmp_path, image_size=(640, 480))[1][0][:, HANDS], clip_for(clips[0])[:, HANDS], atol=1e-6)
    with pytest.raises(InputError, match="fractions of the image already"):
        load(write_files(tmp_path, clips), image_size=(640, 480))


@pytest.mark.parametrize(
    ("folders", "files", "clips", "signs"),
    [
        (["A", "B"], ["1.jpg", "2.jpg"], 4, "AB"),
        (["ana/A", "ana/B", "ben/A", "ben/B"], ["1.jpg", "2.jpg"], 8, "AB"),
        (["person1/0", "person1/1", "person2/0"], ["1.jpg", "2.jpg"], 6, "01"),
        (["ana/0", "ana/1", "ben/0"], ["IMG_1.JPG", "IMG_2.JPG"], 6, "01"),
        (["A/0", "A/1", "B/0"], ["frame_1.png", "frame_2.png"], 3, "AB"),
        (["train/A/take1", "train/B/take1", "test/A/take1"], ["1.jpg", "2.jpg"], 3, "AB"),
        (["A", "B"], ["1.mp4", "1.jpg"], 2, "AB"),
    ],
)
def test_pictures_are_photographs_or_frames(tmp_path, folders, files, clips, signs):
    index = read_index(write_files(tmp_path, [], {f"{folder}/{file}": "x" for folder in folders for file in files}))
    assert (len(index.table), index.task.labels) == (clips, tuple(signs))


def test_numbered_pictures_in_numbered_folders_could_be_either(tmp_path):
    write_files(tmp_path, [], {f"{outer}/{inner}/{n}.jpg": "x" for outer in "AB" for inner in "01" for n in "12"})
    with pytest.raises(InputError, match="--pictures photos or --pictures frames"):
        read_index(tmp_path)
    labels = [read_index(tmp_path, DataOptions(pictures=kind)).task.labels for kind in ("photos", "frames")]
    assert labels == [("0", "1"), ("A", "B")]


def test_two_hands_get_one_order_for_the_whole_data_set(tmp_path):
    both = np.stack([SHAPES * (0.4, 1, 0) + (0.5, 0, 0), SHAPES * (0.4, 1, 0)], 1)
    one = both * [[[1]], [[0]]]
    for order in ([0, 1], [1, 0]):
        for name, hands in (("a/1.npy", both), ("b/1.npy", one)):
            np.save(write_files(tmp_path, [name]) / name, hands[:, order].reshape(4, 126))
        two_handed, left_handed = load(tmp_path)[1]
        assert_allclose(two_handed[:, HANDS], both.reshape(4, 42, 3), atol=1e-6)
        assert_allclose(left_handed[:, LEFT_HAND], one[:, 0], atol=1e-6)


def test_loading_needs_no_tensorflow_and_reads_only_the_splits_asked_for(tmp_path):
    write_files(tmp_path, ["train/a/1.npy", "train/b/1.npy"], {"test/a/1.npy": "never opened"})
    script = (
        "import sys; from slr_tf.datasets.loading import load_clips;"
        "print(len(load_clips(sys.argv[1], splits=['train']).clips), {'tensorflow', 'sklearn'} & {*sys.modules})"
    )
    assert python("-c", script, tmp_path).stdout == "2 set()\n"
