import numpy as np
import pandas as pd
import pytest

from slr_tf import InputError
from slr_tf.readers.index import read_index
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
    clips = index_of(tmp_path, "\ufeffPath;Sign; Split\r\nclips\\a;hello ;Validation\r\n;;\r\n\r\n").clips
    assert clips[["path", "label", "split"]].to_numpy().tolist() == [["clips/a", "hello", "val"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["sep=;\rFile name;Label\ra;नमस्ते\r", "My clips, 2024\n\nlabel\tpath\t\nनमस्ते\ta\t\n"])
def test_titles_separators_and_other_names_of_columns(tmp_path, text, encoding):
    assert index_of(tmp_path, text.encode(encoding)).clips[["path", "label"]].to_numpy().tolist() == [["a", "नमस्ते"]]


def test_ids_that_became_floats_are_whole_again_and_labels_are_left_alone(tmp_path):
    clips = index_of(tmp_path, "path,sign,signer,sequence_id\na,1.0,12.0,7.00\nb,1,12,007\n").clips
    assert clips[["label", "signer", "sequence_id"]].to_numpy().tolist() == [["1.0", "12", "7"], ["1", "12", "007"]]


def test_a_folders_only_index_is_found_even_as_a_workbook(tmp_path):
    table = pd.DataFrame({"Path": ["a", "b", "c"], "Sign": ["NA", "007", 7]})
    table.to_excel(tmp_path / "clips.xlsx", startrow=2)
    (tmp_path / "notes.csv").write_text("date,weather\n")
    assert read_index(tmp_path).clips.label.tolist() == ["NA", "007", "7"]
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
    assert index.clips.path.tolist() == names
    assert (set(index.clips.signer), set(index.clips.split)) == ({signer}, {split})


def test_a_folder_of_single_frames_is_one_clip(tmp_path):
    frames = [f"{sign}/{take}/{frame}.npy" for sign in ("hi", "no") for take in (0, 1) for frame in (0, 1)]
    clips = read_index(with_files(tmp_path, *frames, shape=(1662,))).clips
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
    assert index.clips.label.tolist() == ["nan", "007", " a  b ", "1e5"]
    assert index.clips.supplemental.tolist() == [False, False, False, True]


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
