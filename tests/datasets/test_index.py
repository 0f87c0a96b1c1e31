import numpy as np
import pandas as pd
import pytest

from slr_tf import InputError
from slr_tf.datasets.index import read_index
from slr_tf.tasks import Phrases, Signs
from tests.support import fuzz


def index_of(folder, text, **files):
    (folder / "train.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    for name, content in files.items():
        (folder / f"{name}.{'csv' if 'metadata' in name else 'json'}").write_text(content)
    return read_index(folder)


def test_labels_stay_text_and_follow_the_map(tmp_path):
    text = "path,sign\na,NA\nb,null\nc,007\nd,नमस्ते\n"
    assert index_of(tmp_path, text).task == Signs(("007", "NA", "null", "नमस्ते"))
    mapped = index_of(tmp_path, text, sign_to_prediction_index_map='{"NA": 3, "null": 0, "007": 2, "नमस्ते": 1}')
    assert mapped.task.labels == ("null", "नमस्ते", "007", "NA")


def test_an_index_as_a_spreadsheet_saves_it(tmp_path):
    clips = index_of(tmp_path, "\ufeffPath;Sign; Split\r\nclips\\a;hello ;Validation\r\n;;\r\n\r\n").table
    assert clips[["path", "label", "split"]].to_numpy().tolist() == [["clips/a", "hello", "val"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["sep=;\rFile name;Label\ra;नमस्ते\r", "My clips, 2024\n\nlabel\tpath\t\nनमस्ते\ta\t\n"])
def test_titles_separators_and_other_names_of_columns(tmp_path, text, encoding):
    assert index_of(tmp_path, text.encode(encoding)).table[["path", "label"]].to_numpy().tolist() == [["a", "नमस्ते"]]


def test_ids_that_became_floats_are_whole_again_and_labels_are_left_alone(tmp_path):
    clips = index_of(tmp_path, "path,sign,signer,sequence_id\na,1.0,12.0,7.00\nb,1,12,007\n").table
    assert clips[["label", "signer", "sequence_id"]].to_numpy().tolist() == [["1.0", "12", "7"], ["1", "12", "007"]]


def test_a_folders_only_index_is_found_even_as_a_workbook(tmp_path):
    table = pd.DataFrame({"Path": ["a", "b", "c"], "Sign": ["NA", "007", 7]})
    table.to_excel(tmp_path / "clips.xlsx", startrow=2)
    (tmp_path / "notes.csv").write_text("date,weather\n")
    assert read_index(tmp_path).table.label.tolist() == ["NA", "007", "7"]
    table.to_csv(tmp_path / "labels.csv")
    with pytest.raises(InputError, match=r"both clips\.xlsx and labels\.csv list clips"):
        read_index(tmp_path)


def with_files(root, *names, shape=(3, 1662)):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        with open(root / name, "wb") as file:
            np.save(file, np.ones(shape))
    return root


@pytest.mark.parametrize(
    ("prefix", "signer", "split"), [("", "", ""), ("ana/", "ana", ""), ("Train/", "", "train"), ("dev/7/", "7", "val")]
)
def test_folders_give_the_sign_the_signer_and_the_split(tmp_path, prefix, signer, split):
    names = [f"{prefix}007/0.npy", f"{prefix}007/1.npy", f"{prefix}NA/[a]*.MOV", f"{prefix}नमस्ते/a.pose"]
    litter = (f"{prefix}NA/._a.mov", f"{prefix}NA/Thumbs.db", "README.txt", ".git/a/b/c.npy")
    litter += ("records/manifest.json", "records/shards-1/clips.parquet")
    index = read_index(with_files(tmp_path, *names, *litter))
    assert index.task == Signs(("007", "NA", "नमस्ते"))
    assert index.table.path.tolist() == names
    assert (set(index.table.signer), set(index.table.split)) == ({signer}, {split})


def test_a_folder_of_single_frames_is_one_clip(tmp_path):
    frames = [f"{sign}/{take}/{frame}.npy" for sign in ("hi", "no") for take in (0, 1) for frame in (0, 1)]
    clips = read_index(with_files(tmp_path, *frames, shape=(1662,))).table
    assert (clips.path.tolist(), clips.label.tolist()) == (["hi/0", "hi/1", "no/0", "no/1"], ["hi", "hi", "no", "no"])


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["a.npy"], "neither an index"),
        (["clips/a.npy", "clips/b.npy"], "all its clips are in one folder"),
        (["hi/a.npy", "ana/no/a.npy"], "different depths"),
        (["a/b/c/d.npy", "a/b/e/d.npy"], "deeper than signer/sign/clip"),
    ],
)
def test_folders_that_do_not_say_the_sign(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        read_index(with_files(tmp_path, *names))


def test_too_many_labels_are_refused(tmp_path):
    with pytest.raises(InputError, match="20,001 labels are past the limit"):
        index_of(tmp_path, "path,sign\n" + "".join(f"{number},{number}\n" for number in range(20_001)))


def test_a_damaged_index_ends_only_in_clear_errors(tmp_path):
    table = pd.DataFrame({"path": ["a", "b,c"], "sign": ["é", 'd"'], "split": "train"})
    table.to_csv(tmp_path / "index.csv", index=False)
    table.to_excel(tmp_path / "index.xlsx", index=False)
    for path in (tmp_path / "index.csv", tmp_path / "index.xlsx"):
        assert fuzz(path, read_index) >= 15


def test_phrases_keep_their_spaces_and_digits_and_supplemental_ones_are_marked(tmp_path):
    index = index_of(
        tmp_path,
        "path,sequence_id,phrase\nf,1,nan\nf,2,007\nf,3, a  b \n",
        supplemental_metadata="path,sequence_id,phrase\ng,4,1e5\n",
    )
    assert isinstance(index.task, Phrases)
    assert index.table.label.tolist() == ["nan", "007", " a  b ", "1e5"]
    assert index.table.supplemental.tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("text", "labels", "cause"),
    [
        ("", None, r"train\.csv: "),
        ("path,sign\n", None, "lists no clips"),
        ("clip,sign\na,b\n", None, "no column path"),
        ("path,sign\na,x\n\nb,\n", None, "line 4: the sign is empty"),
        ("path,sign,split\na,x,holdout\n", None, "line 2: the split is not one of"),
        ("path,sign\na,x\na,y\n", None, "line 3: this clip is listed twice"),
        ("path,sign\na,x,y\nb,x,y\n", None, r"train\.csv: line 2: it has more cells than the header"),
        ("path,sign\na,café\n".encode("cp1252"), None, r"train\.csv: line 2 is not UTF-8"),
        ("path,sign\na,x\n", '{"y": 0}', r"map\.json: it lacks 1 of the signs"),
        ("path,sign\na,x\n", '{"x": 1}', "each index from 0 upwards"),
        ("path,sign\na,x\n", '["x"]', "each index from 0 upwards"),
    ],
)
def test_a_bad_index_is_named_with_its_cause(tmp_path, text, labels, cause):
    with pytest.raises(InputError, match=cause):
        index_of(tmp_path, text, **({"sign_to_prediction_index_map": labels} if labels else {}))


def test_names_that_look_the_same_are_one(tmp_path, caplog):
    text = "path,sign,signer\na,café au lait,Ann\nb,cafe\u0301 au lait,ann\nc,café\xa0au  lait\u200b,ANN\xa0\n"
    for files in ({}, {"sign_to_prediction_index_map": '{"cafe\\u0301 au\\u00a0lait": 0}'}):
        index = index_of(tmp_path, text, **files)
        assert (index.task.labels, index.table.label.nunique(), index.table.signer.nunique()) == (
            ("café au lait",),
            1,
            1,
        )
    assert "read Ann as ANN, ann as ANN" in caplog.text
    assert index_of(tmp_path, "path,phrase\na,e\u0301\xa0\nb,é \n").task.labels == (" ", "é")


def test_a_map_may_declare_signs_that_differ_by_case(tmp_path, caplog):
    index = index_of(tmp_path, "path,sign\na,Weg\nb,weg\n", sign_to_prediction_index_map='{"weg": 0, "Weg": 1}')
    assert index.task.labels == ("weg", "Weg")
    assert "differ only by case" in caplog.text


@pytest.mark.parametrize("column", ["sign", "phrase"])
def test_a_space_before_a_quote(tmp_path, column):
    clips = index_of(tmp_path, f'path, {column}\na.npy, "thank you"\nb.npy, "no, thanks"\nc.npy, hi\n').table
    assert clips.label.tolist() == ["thank you", "no, thanks", "hi"]


def test_a_workbooks_second_sheet_and_its_errors(tmp_path):
    def save(**columns):
        with pd.ExcelWriter(tmp_path / "clips.xlsx") as book:
            pd.DataFrame({"about": ["my clips"]}).to_excel(book, sheet_name="Notes")
            pd.DataFrame({"path": ["a", "b"], **columns}).to_excel(book, sheet_name="Clips", index=False)
        return tmp_path

    assert read_index(save(sign=["hi", "no"], speed=["#DIV/0!", 2])).table.label.tolist() == ["hi", "no"]
    with pytest.raises(InputError, match="sheet Clips: line 3: the sign is a spreadsheet's error"):
        read_index(save(sign=["hi", "#N/A"]))


@pytest.mark.parametrize("splits", [[""], ["train/", "test/"]])
def test_one_frame_files_in_a_signs_folder_are_a_clip_each(tmp_path, splits):
    names = [f"{split}{sign}/{sample}.npy" for split in splits for sign in ("hi", "no") for sample in range(3)]
    index = read_index(with_files(tmp_path, *names, shape=(63,)))
    assert (sorted(index.table.path), index.task.labels) == (sorted(names), ("hi", "no"))
    assert index.table.split.tolist() == [path[: path.index("/")] * bool(splits[0]) for path in index.table.path]


def test_one_frame_files_that_could_be_samples_or_frames(tmp_path):
    names = [f"{signer}/{sign}/{sample}.npy" for signer in ("ana", "ben") for sign in ("hi", "no") for sample in (0, 1)]
    with pytest.raises(InputError, match="could be samples of a sign or the frames of a clip"):
        read_index(with_files(tmp_path, *names, shape=(63,)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,sign\na,Hello\nb,hello\n", "'Hello' and 'hello' differ only by case"),
        ("path,sign\na,hello.\nb,\uff48ello\n", "'hello' and 'hello.' differ only by"),
        ("path,sign,phrase\na,hi,hi there\n", "both sign, for isolated signs, and phrase"),
        ("path,sign,frame_start,frame_end\na,hi,0,5\n", "line 2: its first frame is 0"),
        ("path,sign,frame_start,frame_end\na,hi,6,5\n", "no frame from 6 to 5"),
        ("path,sign,frame_start,frame_end\na,hi,1.5,5\n", "'1.5' is not the number of a frame"),
        ("path,sign,frame_start\na,hi,3\n", "give both frame_start and frame_end"),
        ("path,sign,start_ms,end_ms\na,hi,3,90\n", "start_ms seems to cut the clips"),
        ("path,sign,start,end,fps\na,hi,1,5,30\n", "could be frames or seconds"),
        ("path,sign,start,end\na,hi,00:00:00.0,00:00:00.2\n", "its times need a frame rate"),
    ],
)
def test_an_ambiguous_index_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        index_of(tmp_path, text)


@pytest.mark.parametrize(
    ("labels", "cause"), [('{"Hi": 0}', "which it spells 'Hi'"), ('{"hi": 0, "hi\\u00a0": 1}', "spelled in two ways")]
)
def test_a_map_that_nearly_has_a_sign(tmp_path, labels, cause):
    with pytest.raises(InputError, match=cause):
        index_of(tmp_path, "path,sign\na,hi\n", sign_to_prediction_index_map=labels)
