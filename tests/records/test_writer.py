import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from numpy.testing import assert_array_equal

from slr_tf import InputError, Records, get_recipe, read_landmarks, write_records
from slr_tf.core.landmarks import MODEL_POINTS, expand
from slr_tf.datasets.kaggle_layout import wide_table
from slr_tf.records import writer
from tests.support import random_clip


@pytest.fixture
def data(sign_data, tmp_path):
    return shutil.copytree(sign_data, tmp_path / "data")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_records_hold_each_clip_under_its_own_label(signs, sign_data):
    index = pd.read_csv(sign_data / "train.csv")
    assert signs.manifest.counts == {"train": 48, "val": 16, "test": 16}
    assert signs.manifest.signers["test"] == ["8", "9"]
    for split in signs.manifest.counts:
        rows = signs.select(split)
        for number, clip, raw in zip(rows.index, signs.read(rows), signs.examples(rows), strict=True):
            assert_array_equal(
                clip, expand(read_landmarks(sign_data / index.path[number])[:, MODEL_POINTS], MODEL_POINTS)
            )
            (label,) = tf.train.Example.FromString(raw.numpy()).features.feature["label"].int64_list.value
            assert (signs.labels[label], split) == (index.sign[number], index.split[number])


def test_all_points_give_the_same_features_and_fingerprints(signs, sign_data, tmp_path):
    full = write_records(sign_data, tmp_path, points="all", workers=1)
    assert (len(full.manifest.points), full.manifest.digest) == (543, signs.manifest.digest)
    (lean, _), (whole, _) = (next(iter(get_recipe("bert").dataset(each, "val"))) for each in (signs, full))
    assert_array_equal(lean["features"], whole["features"])


def test_records_are_read_through_gfile(signs):
    for path in files_in(Path(signs.path)):
        target = str(path).replace(signs.path, "ram://records")
        tf.io.gfile.makedirs(target.rpartition("/")[0])
        tf.io.gfile.copy(str(path), target, overwrite=True)
    remote = Records("ram://records")
    assert sum(len(targets) for _, targets in get_recipe("bert").dataset(remote, "val")) == 16


def test_every_bad_clip_is_listed_and_nothing_is_left_behind(data, tmp_path):
    (data / "landmarks/3.parquet").unlink()
    (data / "landmarks/40.parquet").write_bytes(b"")
    with pytest.raises(InputError, match=r"(?s)3\.parquet: No such file.*40\.parquet"):
        write_records(data, tmp_path / "out")
    assert not files_in(tmp_path / "out")
    manifest = write_records(data, tmp_path / "out", skip_bad=True).manifest
    assert (manifest.counts["train"], len(manifest.left_out)) == (46, 2)


def test_building_again_touches_only_our_files_and_a_failure_touches_none(data, tmp_path, monkeypatch):
    out = tmp_path / "out"
    notes = out / write_records(data, out).manifest.folder / "notes.txt"
    notes.write_text("mine")
    before = files_in(out)
    with monkeypatch.context() as patch:
        patch.setattr(writer, "serialize", lambda *_: open("/dev/full", "wb", buffering=0).write(b"x"))  # noqa: SIM115
        with pytest.raises(InputError, match="No space left"):
            write_records(data, out)
    assert files_in(out) == before
    write_records(data, out)
    assert files_in(out).keys() & before.keys() == {notes, out / "manifest.json"}


def test_a_foreign_or_newer_manifest_is_refused(data, tmp_path):
    for content, cause in (({"name": "my app"}, "slr_tf did not write it"), ({"format_version": 99}, "upgrade slr_tf")):
        (tmp_path / "manifest.json").write_text(json.dumps(content))
        for attempt in (Records, lambda path: write_records(data, path)):
            with pytest.raises(InputError, match=cause):
                attempt(tmp_path)


@pytest.mark.parametrize(
    "damage", [lambda content: content[:-9], lambda content: content[:99] + b"xyz" + content[102:]]
)
def test_a_damaged_shard_is_a_clear_error(signs, tmp_path, damage):
    copy = Records(shutil.copytree(signs.path, tmp_path / "copy"))
    shard = next((tmp_path / "copy").rglob("test-*"))
    shard.write_bytes(damage(shard.read_bytes()))
    with pytest.raises(InputError, match=r"copy.*(damaged|corrupted)"):
        list(copy.read(copy.select("test")))


def test_the_same_clip_in_two_splits_is_reported(data, tmp_path, caplog):
    shutil.copy(data / "landmarks/0.parquet", data / "landmarks/79.parquet")
    records = write_records(data, tmp_path / "out")
    assert "2 clips stand in more than one split" in caplog.text
    assert "1 of the 16 clips were trained on" in records.describe("test", records.trained)


def test_impossible_phrases_are_counted_and_never_mislabelled(tmp_path, caplog):
    wide_table({key: random_clip(key, 4) for key in range(4)}).to_parquet(tmp_path / "f.parquet")
    index = {"path": "f.parquet", "sequence_id": range(4), "phrase": ["ab", "aab a", "aéb", "b"], "split": "train"}
    pd.DataFrame(index).to_csv(tmp_path / "train.csv")
    (tmp_path / "character_to_prediction_index.json").write_text('{"a": 0, "b": 1, " ": 2}')
    records = write_records(tmp_path, tmp_path / "out")
    assert "1 clips have a character outside the map" in caplog.text
    assert "1 clips have a phrase too long" in caplog.text
    ((_, targets),) = get_recipe("speller", augment=False).dataset(records, "train")
    assert sorted(row[row >= 0].tolist() for row in np.array(targets)) == [[0, 0, 1, 2, 0], [0, 1], [1]]


def test_one_bad_sequence_costs_only_itself(tmp_path):
    table = wide_table({0: random_clip(0, 4) * 640, 1: random_clip(1, 4), 2: random_clip(2, 4), 3: random_clip(3, 4)})
    table.loc[2, "frame"] = 0
    table.to_parquet(tmp_path / "f.parquet")
    pd.DataFrame({"path": "f.parquet", "sequence_id": range(5), "phrase": "a"}).to_csv(tmp_path / "train.csv")
    records = write_records(tmp_path, tmp_path / "out", skip_bad=True)
    assert records.table.sequence_id.tolist() == ["1", "3"]
    for fault, cause in zip(
        records.manifest.left_out, ["no sequence_id '4'", "sequence 0: coord", "sequence 2: a frame"], strict=True
    ):
        assert cause in fault


def test_clips_are_read_in_their_stored_points_or_in_some_of_them(signs):
    rows = signs.select("val")
    whole = np.concatenate(list(signs.read(rows)))
    assert_array_equal(np.concatenate(list(signs.read_points(rows))), whole[:, MODEL_POINTS])
    assert_array_equal(np.concatenate(list(signs.read_points(rows, (522, 13)))), whole[:, [522, 13]])
