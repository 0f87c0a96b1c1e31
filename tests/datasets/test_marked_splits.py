"""However a data set says which clips are for testing, it is read so or refused."""

import logging

import numpy as np
import pandas as pd
import pytest

from slr_tf import InputError
from slr_tf.datasets.index import read_index
from tests.data_sets import write_files

SIGNS = ("hi", "no")


def splits_of(data):
    clips = read_index(data).table
    return dict(zip(clips.path, clips.split, strict=True))


@pytest.mark.parametrize("form", ["{split}/{sign}", "{sign}/{split}", "ana/{split}/{sign}", "asl_{split}/ana/{sign}"])
def test_split_folders_at_any_level_and_by_other_names(tmp_path, form):
    names = {"training": "train", "Validation Set": "val", "testing": "test"}
    truth = {f"{form.format(split=name, sign=sign)}/0.npy": split for name, split in names.items() for sign in SIGNS}
    index = read_index(write_files(tmp_path, truth))
    assert splits_of(tmp_path) == truth
    assert (index.task.labels, set(index.table.signer)) == (SIGNS, {"ana" if "ana" in form else ""})


@pytest.mark.parametrize(
    ("folders", "cause"),
    [
        (["train/hi", "train/no", "test/hi", "old/hi"], "test is named like a split, but old beside it is not"),
        (["ana/hi", "ana/no", "test_signer/hi"], "test_signer is named like a split"),
        (["hi", "no", "test"], "If test is a sign, list it in a label map"),
        (["train", "val", "test"], "has no folder for each sign"),
    ],
)
def test_split_names_become_neither_signers_nor_signs(tmp_path, folders, cause):
    with pytest.raises(InputError, match=cause):
        read_index(write_files(tmp_path, [f"{folder}/0.npy" for folder in folders]))


def test_train_and_test_are_signs_where_nothing_else_can_be_meant(tmp_path):
    write_files(tmp_path / "a", [f"{split}/{sign}/0.npy" for split in ("train", "test") for sign in ("hi", "test")])
    write_files(tmp_path / "b", [f"{sign}/0.npy" for sign in ("blood test", "hi", "train")])
    write_files(tmp_path / "c", ["hi/0.npy", "test/0.npy"], {"sign_to_prediction_index_map.json": '{"hi":0,"test":1}'})
    write_files(tmp_path / "d", [], {"index.csv": "path,sign,english\nhi/0,hi,hi\ntest/0,TEST,test\n"})
    labels = [read_index(tmp_path / name).task.labels for name in "abcd"]
    assert labels == [("hi", "test"), ("blood test", "hi", "train"), ("hi", "test"), ("TEST", "hi")]
    assert set(splits_of(tmp_path / "d").values()) == {""}


@pytest.mark.parametrize(
    ("split", "signer"), [("subset", "participant"), ("Set", "signer_name"), ("Usage", "Subject ID")]
)
def test_other_names_of_columns_are_read_and_reported(tmp_path, caplog, split, signer):
    text = f"path,sign,{split},{signer},light\na,hi,Training,ana,dim\nb,no,test,ben,dim\n"
    with caplog.at_level(logging.INFO):
        clips = read_index(write_files(tmp_path, [], {"clips.csv": text, "notes.csv": "day,weather\n"})).table
    assert clips[["split", "signer"]].to_numpy().tolist() == [["train", "ana"], ["test", "ben"]]
    assert caplog.messages == [
        f"{tmp_path}: read clips.csv, with path, sign, {signer} (as participant_id), {split} (as split). "
        "Columns not used: light. Tables not used: notes.csv."
    ]


@pytest.mark.parametrize("form", ["{}.csv", "{}_labels.tsv"])
def test_a_file_for_each_split(tmp_path, form):
    truth = {"train": "train", "dev": "val", "test": "test"}
    write_files(tmp_path, [], {form.format(name): f"path,label\n{name}.npy,hi\n" for name in truth})
    expected = {f"{name}.npy": split for name, split in truth.items()}
    assert splits_of(tmp_path) == splits_of(tmp_path / form.format("train")) == expected


def test_a_sheet_for_each_split(tmp_path):
    with pd.ExcelWriter(tmp_path / "clips.xlsx") as book:
        for name in ("Train", "Val", "Test"):
            pd.DataFrame({"path": [name], "sign": "hi"}).to_excel(book, sheet_name=name)
    assert splits_of(tmp_path) == {"Train": "train", "Val": "val", "Test": "test"}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"train.csv": "path,sign\na,hi\n", "test.csv": "path,sign\n./a,hi\n"}, "test.csv: line 2: .* listed twice"),
        ({"train.csv": "path,sign\na,hi\n", "test.csv": "a\n"}, "test.csv: it has no column path"),
        ({"i.csv": "path,sign,split,set\na,hi,train,test\n"}, "split and set give different splits"),
        ({"i.csv": "path,sign,is_test\na,hi,1\n"}, "is_test seems to mark a split"),
        ({"i.csv": "path,sign,fold\na,hi,1\nb,hi,2\nc,hi,test\n"}, "the column fold has '1'"),
        ({"i.csv": "path,sign,split\ntest/a,hi,train\nb,hi,train\n"}, "lies in a test folder"),
        ({"i.csv": "path,sign,signer\na,hi,ana\nb,hi,test\n"}, "line 3: the signer is the name of a split"),
        ({"i.csv": "path,sign,split,frame_start,frame_end\na,hi,train,1,-1\na,hi,test,3,4\n"}, "share frames"),
        ({"splits.csv": "path,split\nhi/0.npy,test\n"}, "splits.csv: it has no column sign"),
        ({"test_list.txt": "hi/0.npy\n"}, "test_list.txt seems to list clips"),
        ({"index.json": "[]"}, "index.json seems to list clips"),
        ({"lists/test.csv": "path,sign\n0.npy,hi\n"}, "lists/test.csv is an index"),
    ],
)
def test_marks_that_cannot_be_followed_are_refused(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read_index(write_files(tmp_path, ["hi/0.npy", "no/0.npy"], files))


def random_arrangement(root, rng):
    """Marks the splits by some of folders, a column and files, among distractions. Returns the test clips."""

    def pick(*options):
        return options[rng.integers(len(options))]

    words = [("train", "Training", "train_set"), ("val", "dev", "Validation"), ("test", "TESTING", "test data")]
    names = [pick(*each) for each in words]
    splits = pick([0, 2], [0, 1, 2])
    in_folders, in_column, in_files = pick(*(marks for marks in np.ndindex(2, 2, 2) if any(marks)))
    levels = [*pick([], ["signer"]), "sign"]
    if in_folders:
        levels.insert(rng.integers(len(levels) + 1), "split")
    rows = [
        {"split": names[split], "signer": pick("ana", "ben", "cy"), "sign": sign}
        for split in splits
        for sign in ("hi", "no", "yes") * 2
    ]
    table = pd.DataFrame(rows)
    if pick(False, False, True):  # a stray folder among those of the splits, or an odd cell
        table.loc[0, "split"] = pick("old", "misc", "copy")
    table["path"] = ["/".join([*table.loc[at, levels], f"{at}.npy"]) for at in table.index]
    table["note"] = pick("", "dim", "asl100")
    write_files(root, table.path)
    header = {"split": pick("split", "subset", "Set", "partition", "phase"), "signer": pick("signer", "participant")}
    listed = (
        table.drop(columns=[] if in_column else "split").rename(columns=header).sample(frac=1, axis=1, random_state=rng)
    )
    if in_files:
        form = pick("{}.csv", "asl_{}.csv")
        for name, part in listed.groupby(table.split):
            part.to_csv(root / form.format(name), index=False, sep=pick(",", ";"))
    elif in_column or pick(False, True):
        listed.to_csv(root / pick("train.csv", "index.csv"), index=False)
    return set(table.path[table.split == names[2]])


def test_no_arrangement_of_folders_and_columns_trains_on_a_test_clip(tmp_path):
    rng, read = np.random.default_rng(0), 0
    for trial in range(150):
        marked = random_arrangement(tmp_path / str(trial), rng)
        try:
            clips = read_index(tmp_path / str(trial)).table
        except InputError:
            continue
        read += 1
        # Only a clip with no split, or with train or val, can be trained on.
        assert set(clips.path[clips.split == "test"]) == marked, trial
        assert set(clips.label) == {"hi", "no", "yes"}
        assert set(clips.signer) <= {"", "ana", "ben", "cy"}
    assert read > 90


_SEQUENCES = "path,sequence_id,phrase\nf,1,hi\nf,2,no\n"


@pytest.mark.parametrize(
    ("index", "listed"),
    [
        ("path,sign\ntrain/0.npy,hi\n", "path,participant_id\ntest/0.npy,7\n"),
        ("path,sign\ntrain/0.npy,hi\n", "file\n0.npy\n"),  # which is a file of its own
        ("path,sign,split\na,hi,train\nb,hi,test\n", "path\nb\n"),
        (_SEQUENCES, "path,sequence_id\nf,3\n"),
        ("path,sign,frame_start,frame_end\na,hi,1,5\n", "path,frame_start,frame_end\na,6,9\n"),
        ("path,sign\na,hi\n", "path\n"),
    ],
)
def test_a_list_of_test_clips_without_labels_is_left_out_and_named(tmp_path, caplog, index, listed):
    alone = read_index(write_files(tmp_path, ["0.npy"], {"train.csv": index}))
    with caplog.at_level(logging.INFO):
        assert read_index(write_files(tmp_path, [], {"test.csv": listed})).table.equals(alone.table)
    assert "Tables not used: test.csv (it lists test clips without labels)." in caplog.text


@pytest.mark.parametrize("name", ["train.csv", "index.csv"])
@pytest.mark.parametrize(
    ("index", "listed"),
    [
        *(("path,sign\nhi/0.npy,hi\n", f"path\n{each}\n") for each in ("hi/0.npy", ".\\hi\\0.npy", "0.npy", "0")),
        ("path,sign,split\na,hi,train\nb,hi,val\n", "path\nb\n"),
        ("path,sequence_id,sign\na,1,hi\n", "path,sequence_id\na,2\n"),
        (_SEQUENCES, "path,sequence_id\nf,2.0\n"),
        (_SEQUENCES, "path\nf\n"),
        ("path,sign,frame_start,frame_end\na,hi,1,5\n", "path,frame_start,frame_end\na,3,9\n"),
    ],
)
def test_a_test_clip_without_a_label_is_never_trained_or_validated_on(tmp_path, name, index, listed):
    with pytest.raises(InputError, match=r"test\.csv: line 2: it lists .* would train or validate on"):
        read_index(write_files(tmp_path, ["hi/0.npy"], {name: index, "test.csv": listed}))
