"""`extract` reads landmark files as it reads videos, so arrays stand in for videos here."""

import json
import os
import shutil

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from slr_tf import InputError, extract_landmarks, read_clips, read_landmarks
from slr_tf.datasets import loading
from slr_tf.datasets.index import read_index
from tests.data_sets import clip_for, write_files

MAP = "sign_to_prediction_index_map.json"


@pytest.fixture
def folders(tmp_path):
    videos = write_files(tmp_path / "videos", ["hi/1.npy", "hi/2.npy", "no/1.npy", "no/2.npy"])
    extract_landmarks(videos, tmp_path / "data")
    return videos, tmp_path / "data"


def table_of(data):
    return pd.read_csv(data / "train.csv", dtype=str, na_filter=False)


def check_files(data):
    assert {path.name for path in data.rglob("*.parquet")} == {os.path.basename(path) for path in table_of(data).path}


def test_edits_are_kept_as_a_spreadsheet_saves_them(folders):
    videos, data = folders
    table = table_of(data).drop(1).assign(**{"My notes": ["dim; blurred", "", "-1"], "Set": ["test", "train", "val"]})
    table.loc[2, "sign"] = "never"
    table.iloc[:, ::-1].to_csv(data / "train.csv", index=False, sep=";", encoding="utf-8-sig")
    (data / MAP).write_text('{"no": 0, "never": 1, "hi": 2}')
    write_files(videos, ["bye/1.npy", "no/1.npy"], frames=3)
    for _ in range(2):
        extract_landmarks(videos, data)
        assert table_of(data)[["source_video", "sign", "My notes", "Set"]].to_numpy().tolist() == [
            ["hi/1.npy", "hi", "dim; blurred", "test"],
            ["no/1.npy", "never", "", "train"],
            ["no/2.npy", "no", "-1", "val"],
            ["bye/1.npy", "bye", "", "train"],
        ]
        assert json.loads((data / MAP).read_text()) == {"no": 0, "never": 1, "hi": 2, "bye": 3}
    assert len(read_landmarks(data / table_of(data).path[1])) == 3


def test_a_change_in_the_source_reaches_the_cells_that_were_not_edited(folders):
    videos, data = folders
    table_of(data).assign(sign=["hey", "hi", "no", "no"]).to_csv(data / "train.csv", index=False)
    (videos / "index.csv").write_text("path,sign\nhi/1.npy,hello\nhi/2.npy,hello\nno/1.npy,no\nno/2.npy,no\n")
    extract_landmarks(videos, data)
    assert table_of(data).sign.tolist() == ["hey", "hello", "no", "no"]
    assert read_index(data).task.labels == ("no", "hello", "hey")


def test_a_second_source_with_the_same_names_is_added(folders, tmp_path):
    videos, data = folders
    extract_landmarks(write_files(tmp_path / "more", ["hi/1.npy", "yes/1.npy"], frames=3), data)
    shutil.rmtree(tmp_path / "more")
    extract_landmarks(videos, data)
    assert table_of(data).sign.tolist() == ["hi", "hi", "no", "no", "hi", "yes"]
    assert table_of(data).sequence_id.is_unique
    check_files(data)


@pytest.mark.parametrize("change", ["none", "moved", "no record of the sources"])
def test_a_deleted_videos_landmarks_are_deleted(folders, tmp_path, change):
    videos, data = folders
    if change == "moved":
        videos = videos.rename(tmp_path / "renamed")
    elif change != "none":
        (data / "extracted_landmarks/sources.json").unlink(missing_ok=True)
    table_of(data).assign(participant_id="ana").to_csv(data / "train.csv", index=False)
    (data / "extracted_landmarks/notes.txt").write_text("mine")
    (videos / "hi/2.npy").unlink()
    write_files(videos, ["no/2.npy"], frames=3)
    extract_landmarks(videos, data)
    assert table_of(data).source_video.tolist() == ["hi/1.npy", "no/1.npy", "no/2.npy"]
    assert set(table_of(data).participant_id) == {"ana"}
    assert (data / "extracted_landmarks/notes.txt").exists()
    check_files(data)


def test_labels_are_never_formulas_and_read_back_the_same(tmp_path):
    labels = ["'=quoted", "'plain", "+1", "-ing", "=1+1", "@home"]
    videos = write_files(tmp_path / "videos", [f"{label}/1.npy" for label in labels])
    for _ in range(2):
        extract_landmarks(videos, tmp_path / "data")
        assert not any(cell.startswith(tuple("=+-@")) for cell in table_of(tmp_path / "data").to_numpy().flat)
        assert read_index(tmp_path / "data").table.label.tolist() == labels


def test_ranges_are_cut_from_a_video_that_is_tracked_once(tmp_path, monkeypatch):
    text = "video,gloss,frame_start,frame_end\nf.npy,a,1,6\nf.npy,b,7,-1\n"
    videos, tracked = write_files(tmp_path / "videos", ["f.npy"], {"index.csv": text}, frames=12), []
    monkeypatch.setattr(loading, "read_clips", lambda *args, **kw: tracked.append(args) or read_clips(*args, **kw))
    clips = [read_landmarks(tmp_path / "data" / path) for path in extract_landmarks(videos, tmp_path / "data").path]
    assert_array_equal(clips, clip_for("f.npy", 12).reshape(2, 6, 543, 3))
    assert len(tracked) == 1


def test_a_second_extraction_is_refused_while_the_first_runs(folders, monkeypatch):
    videos, data = folders

    def read_during_a_second_extraction(*arguments, **options):
        monkeypatch.undo()
        with pytest.raises(InputError, match="another slr-tf command is writing"):
            extract_landmarks(videos, data)
        return read_clips(*arguments, **options)

    monkeypatch.setattr(loading, "read_clips", read_during_a_second_extraction)
    assert len(extract_landmarks(write_files(videos, ["hi/3.npy"]), data)) == 5
