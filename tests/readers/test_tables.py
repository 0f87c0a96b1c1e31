import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from slr_tf import InputError, read_clips, read_landmarks
from slr_tf.core.landmarks import MODEL_POINTS
from slr_tf.datasets.kaggle_layout import long_table, wide_table
from slr_tf.readers import wide_table as wide_reader
from tests.support import random_clip


@pytest.fixture
def saved(tmp_path):
    def save(table):
        table.to_parquet(tmp_path / "clip.parquet", row_group_size=max(len(table) // 2, 1))
        return tmp_path / "clip.parquet"

    return save


def test_kaggle_files_read_as_the_competition_reads_them(originals):
    assert len(originals) == 18
    for path in originals:
        expected = pd.read_parquet(path, columns=["x", "y", "z"]).to_numpy(np.float32).reshape(-1, 543, 3)
        assert_array_equal(read_landmarks(path), expected, strict=True)


@pytest.mark.parametrize("seed", range(5))
def test_row_order_absent_rows_and_frame_numbers_do_not_matter(saved, seed):
    clip = random_clip(seed, gaps=0.1)
    table = long_table(clip).dropna().sample(frac=1, random_state=seed).astype({"type": str, "x": float})
    assert_array_equal(read_landmarks(saved(table.assign(frame=table.frame * 3 + 17))), clip)


def test_zeros_are_missing_and_a_missing_z_is_zero(saved):
    clip = random_clip(0, 9)
    assert_array_equal(read_landmarks(saved(long_table(clip).fillna({"x": 0, "y": 0, "z": 0}))), clip)
    assert_array_equal(read_landmarks(saved(long_table(clip).assign(z=np.nan))), clip * (1, 1, 0))


@pytest.mark.parametrize("shuffled", [False, True])
def test_wide_tables_stream_their_clips(saved, monkeypatch, shuffled):
    monkeypatch.setattr(wide_reader, "_ROWS_PER_BATCH", 4)
    monkeypatch.setattr(wide_reader, "_VALUES_PER_PASS", 18 * 345)
    clips = {key: random_clip(key) for key in (30, 4, 200)}
    table = wide_table(clips)
    path = saved(table.sample(frac=1, random_state=0).iloc[:, ::-1] if shuffled else table)
    found = dict(read_clips(path, MODEL_POINTS))
    assert found.keys() == {"30", "4", "200"}
    for key, clip in clips.items():
        assert_array_equal(found[str(key)], clip[:, MODEL_POINTS])
    assert_array_equal(read_landmarks(path, 4), clips[4])
    with pytest.raises(InputError, match="several clips"):
        read_landmarks(path)


def test_a_wide_table_may_hold_one_clip_of_some_columns(saved):
    clip = random_clip(1)
    path = saved(wide_table({1: clip}).filter(like="hand").reset_index(drop=True))
    clip[:, np.r_[:468, 489:522]] = np.nan
    assert_array_equal(read_landmarks(path), clip)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda table: table.drop(columns="y"), "no column y"),
        (lambda table: table.iloc[:0], "no rows"),
        (lambda table: table.assign(x=table.x * 640), "like pixels"),
        (lambda table: table.assign(x=-np.inf), "infinite"),
        (lambda table: table.assign(x="left"), "parse"),
        (lambda table: table.assign(frame=0), "twice"),
        (lambda table: table.assign(frame=np.nan), "frame has empty cells"),
        (lambda table: table.assign(type="foot"), "'foot' is not one of"),
        (lambda table: table.assign(landmark_index=table.landmark_index + 1), "left_hand has no landmark_index 21"),
        (lambda table: table.assign(frame=range(len(table))), "past the limit of 5,000"),
    ],
)
def test_a_bad_table_is_named_with_its_cause(saved, spoil, cause):
    with pytest.raises(InputError, match=rf"clip\.parquet: .*{cause}"):
        read_landmarks(saved(spoil(long_table(random_clip(0, 10)))))


def test_kaggles_order_is_checked_and_not_assumed(saved):
    clip = random_clip(0, 3, gaps=0)
    for first, second in ((468, 469), (468, 522), (468, 543 + 468), (np.r_[:543], np.r_[543:1086])):
        order = np.arange(3 * 543)
        order[first], order[second] = second, first
        assert_array_equal(read_landmarks(saved(long_table(clip).iloc[order])), clip)


def test_irises_are_dropped(saved):
    table = long_table(clip := random_clip(0, 2))
    irises = table[(table.type == "face") & (table.landmark_index < 10)]
    assert_array_equal(
        read_landmarks(saved(pd.concat([table, irises.eval("landmark_index = landmark_index + 468")]))), clip
    )


def test_a_csv_file_as_a_spreadsheet_saves_it(tmp_path):
    text = "Take 1\r\n\r\nFrame;Type;Landmark Index;X;Y\r\n"
    text += "7,0; Pose ;1; 0,25;5e-1\r\n;;;;\r\n7;pose;2;#N/A;\N{MINUS SIGN}1\r\n"
    (tmp_path / "clip.CSV").write_text(text, "utf-16", newline="")
    expected = np.full((1, 543, 3), np.nan)
    expected[0, 490] = 0.25, 0.5, 0
    assert_array_equal(read_landmarks(tmp_path / "clip.CSV"), expected)


@pytest.mark.parametrize("sums", [True, False])
@pytest.mark.parametrize("lengths", [{7: 2, 8: 3}, {"hi": 2, "no": 1}, {7: 1, 8: 1}])
def test_a_spreadsheets_row_of_totals_is_no_sequence(tmp_path, caplog, lengths, sums):
    clips = {name: random_clip(0, frames, gaps=0) for name, frames in lengths.items()}
    table = wide_table(clips)
    pd.concat([table, (table.sum() * (1 if sums else np.nan)).to_frame("Total").T]).to_csv(
        tmp_path / "clips.csv", index_label="sequence_id"
    )
    found = dict(read_clips(tmp_path / "clips.csv"))
    assert list(found) == list(map(str, clips))
    assert_array_equal(np.concatenate(list(found.values())), np.concatenate(list(clips.values())))
    assert "the row of totals at the end of" in caplog.text


@pytest.mark.parametrize("lengths", [{"hi": 2, "Total": 2}, {"hi": 1, "no": 1, "Total": 1}, {"Total": 1}])
def test_a_clip_may_be_named_total(tmp_path, lengths):
    wide_table({name: random_clip(0, frames, gaps=0) for name, frames in lengths.items()}).to_csv(tmp_path / "a.csv")
    assert {name: len(clip) for name, clip in read_clips(tmp_path / "a.csv")} == lengths
