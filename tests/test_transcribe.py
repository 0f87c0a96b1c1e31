import json
import tracemalloc
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
import webvtt
from numpy.testing import assert_allclose
from pose_format import Pose

from slr_tf import InputError, read_landmarks
from slr_tf.datasets.kaggle_layout import long_table, wide_table
from slr_tf.readers import recordings
from slr_tf.readers.recordings import read_recording
from slr_tf.runtime import Utterance
from slr_tf.runtime.transcript_files import write_transcript
from slr_tf.transcribe import main
from tests.readers.support import PARTS, only, signed
from tests.support import ROOT

MODEL = ROOT / "tests/released/0.1.0/exports/glosser.tflite"
LABELS = ["<b>bold</b>", "a --> b", "&amp; ]]> \"'", "NOTE", "手話 😀", "slr_tf 00000000"]


class Answer(SimpleNamespace):
    def __str__(self):
        return self.text


def read_vtt(path):
    def seconds(clock):
        return np.array(clock.split(":"), float) @ [3600, 60, 1]

    return [(seconds(each.start), seconds(each.end), each.text) for each in webvtt.read(str(path))]


def read_eaf(path, tier="slr_tf"):
    root = ElementTree.parse(path).getroot()
    slots = {each.get("TIME_SLOT_ID"): int(each.get("TIME_VALUE")) / 1000 for each in root.iter("TIME_SLOT")}
    (found,) = root.iter("TIER")
    assert found.get("TIER_ID") == tier
    return [
        (slots[each.get("TIME_SLOT_REF1")], slots[each.get("TIME_SLOT_REF2")], each.findtext("ANNOTATION_VALUE"))
        for each in found.iter("ALIGNABLE_ANNOTATION")
    ]


def utterances(labels):
    return [Utterance(900.5 * at, 900.5 * at + 1.25, Answer(text=text, doubt=None)) for at, text in enumerate(labels)]


@pytest.mark.parametrize(("name", "read"), [("a.vtt", read_vtt), ("a.eaf", read_eaf)])
def test_other_parsers_read_the_times_and_markup_stays_text(tmp_path, name, read):
    write_transcript(utterances([*LABELS, "bell\a"]), tmp_path / name, "slr_tf", tmp_path / "my <video>.mov")
    assert read(tmp_path / name) == [
        (each.start, each.end, each.answer) for each in utterances([*LABELS, "bell\ufffd"])
    ]


@pytest.mark.parametrize("name", ["a.vtt", "a.eaf"])
def test_a_transcript_is_replaced_only_until_someone_corrects_it(tmp_path, name):
    for labels in (LABELS, ["hello"]):
        write_transcript(utterances(labels), path := tmp_path / name, "tier")
    path.write_bytes(corrected := path.read_bytes().replace(b"hello", b"bye"))
    with pytest.raises(InputError, match="choose another name"):
        write_transcript(utterances(LABELS), path, "tier")
    assert path.read_bytes() == corrected


def test_the_command_writes_the_same_signs_in_each_format(tmp_path, capsys):
    clip = signed()
    np.save(tmp_path / "long.npy", np.concatenate([clip, np.full((50 - len(clip), 543, 3), np.nan)] * 3))
    command = [str(MODEL), str(tmp_path / "long.npy"), "--fps", "25", "--doubtful", "--out"]
    for name in ("a.vtt", "a.eaf", "a.json", "a.json"):
        assert main([*command, str(tmp_path / name)]) == 0
    rows = json.loads((tmp_path / "a.json").read_text())
    assert [row["start"] for row in rows] == [0, 2, 4]
    expected = [(row["start"], row["end"], row["label"] + "?" * bool(row["doubt"])) for row in rows]
    assert read_vtt(tmp_path / "a.vtt") == read_eaf(tmp_path / "a.eaf") == expected

    assert main([*command, str(tmp_path / "a.srt")]) == 1
    assert "none of .vtt .eaf .json" in capsys.readouterr().err
    (tmp_path / "long.npy").write_bytes((tmp_path / "long.npy").read_bytes()[:-9])
    assert main([*command, str(tmp_path / "b.vtt")]) == 1
    assert f"error: {tmp_path / 'long.npy'}: it is truncated" in capsys.readouterr().err
    assert not (tmp_path / "b.vtt").exists()


WRITERS = {
    "a.npy": np.save,
    "a.npz": lambda path, clip: np.savez_compressed(path, label=3, **{n: clip[:, at] for n, at in PARTS.items()}),
    "long.parquet": lambda path, clip: long_table(clip).to_parquet(path),
    "wide.parquet": lambda path, clip: wide_table({7: clip}).dropna(axis=1, how="all").to_parquet(path),
    "a.csv": lambda path, clip: long_table(clip).dropna().to_csv(path, index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_reads_the_same_in_pieces(tmp_path, monkeypatch, name):
    monkeypatch.setattr(recordings, "_PIECE", 7)
    monkeypatch.setattr(recordings, "_CELLS_PER_READ", 5000)
    WRITERS[name](tmp_path / name, signed(15))
    times, frames = zip(*read_recording(tmp_path / name, 25), strict=True)
    assert_allclose(times, np.arange(15) / 25)
    assert_allclose(frames, read_landmarks(tmp_path / name))


def test_a_pose_file_reads_in_pieces_at_its_own_rate(shared, monkeypatch):
    path = max((shared / "data/pose-files").glob("*mediapipe*.pose"), key=lambda path: path.stat().st_size)
    clip = read_landmarks(path)
    monkeypatch.setattr(recordings, "_PIECE", len(clip) // 2)
    times, frames = zip(*read_recording(path), strict=True)
    assert_allclose(times, np.arange(len(clip)) / Pose.read(path.read_bytes()).body.fps)
    assert_allclose(frames, clip)


def test_a_parquet_files_frame_numbers_give_the_times_and_must_be_in_order(tmp_path, monkeypatch):
    table = long_table(signed(4))
    table.assign(frame=table.frame**2).to_parquet(tmp_path / "a.parquet")
    assert [time for time, _ in read_recording(tmp_path / "a.parquet", 10)] == [0, 0.1, 0.4, 0.9]
    wide_table({1: signed(4), 2: signed(4)}).dropna(axis=1).to_parquet(tmp_path / "two.parquet")
    with pytest.raises(InputError, match=r"two\.parquet: it holds several clips"):
        list(read_recording(tmp_path / "two.parquet", 10))
    monkeypatch.setattr(recordings, "_PIECE", 1)
    monkeypatch.setattr(recordings, "_CELLS_PER_READ", 6 * 543)
    table[::-1].to_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="sort the rows"):
        list(read_recording(tmp_path / "a.parquet", 10))


def test_memory_does_not_grow_with_the_recording(tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "_PIECE", 50)
    sign, peaks = only(signed(), PARTS["pose"], PARTS["right_hand"]), []
    for repeats in (16, 32):
        np.save(tmp_path / "a.npy", np.concatenate([sign, sign[::-1]] * (repeats // 2)))
        tracemalloc.start()
        assert main([str(MODEL), str(tmp_path / "a.npy"), "--out", str(tmp_path / "a.vtt")]) == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 5 * sign.nbytes
