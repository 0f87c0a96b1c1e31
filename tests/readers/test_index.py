import pytest

from slr_tf import InputError
from slr_tf.readers.index import read_index
from slr_tf.tasks import Phrases, Signs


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
        ("file,sign\na,b\n", None, "no column path"),
        ("path,sign\na,x\n\nb,\n", None, "line 4: the sign is empty"),
        ("path,sign,split\na,x,holdout\n", None, "line 2: the split is not one of"),
        ("path,sign\na,x\na,y\n", None, "line 3: this clip is listed twice"),
        ("path,sign\na,x,y\nb,x,y\n", None, r"train\.csv: .*fields"),
        ("path,sign\na,café\n".encode("cp1252"), None, r"train\.csv: .*utf-8"),
        ("path,sign\na,x\n", '{"y": 0}', r"map\.json: it lacks 1 of the signs"),
        ("path,sign\na,x\n", '{"x": 1}', "each index from 0 upwards"),
        ("path,sign\na,x\n", '["x"]', "each index from 0 upwards"),
    ],
)
def test_a_bad_index_is_named_with_its_cause(tmp_path, text, labels, cause):
    with pytest.raises(InputError, match=cause):
        index_of(tmp_path, text, **({"sign_to_prediction_index_map": labels} if labels else {}))
