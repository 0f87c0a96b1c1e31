"""Which clips and signs go into records, and what building them again leaves alone."""

import gc
import shutil

import pytest
import tensorflow as tf
from numpy.testing import assert_array_equal

from slr_tf import InputError, Records, write_records
from slr_tf.core.landmarks import MODEL_POINTS
from slr_tf.datasets import loading
from tests.data_sets import clip_for, write_files


def takes(signs, numbers):
    return [f"{sign}/{number}.npy" for sign in signs for number in numbers]


def paths(records, split):
    return set(records.select(split).path)


def test_clips_that_were_trained_on_stay_out_of_val(tmp_path):
    data = write_files(tmp_path / "data", takes("abcd", range(1, 16)))
    trained = paths(write_records(data, tmp_path / "out"), "train")
    write_files(data, takes("ab", [0]))
    for out in ("elsewhere", "out"):
        assert not paths(write_records(data, tmp_path / out), "val") & trained


def test_a_second_signer_is_held_out_rather_than_the_one_that_was_trained_on(tmp_path):
    for first, second in (("ana", "ben"), ("ben", "ana")):
        for signer in (first, second):
            write_files(tmp_path / first, takes([f"{signer}/a", f"{signer}/b"], range(3)))
            records = write_records(tmp_path / first, tmp_path / f"{first}-out")
        assert records.manifest.signers == {"train": [first], "val": [second]}


def test_three_clips_of_a_sign_are_two_to_train_on_and_one_for_val(tmp_path):
    clips = write_records(write_files(tmp_path / "data", takes("abcdefg", range(3))), tmp_path / "out").table
    assert clips.groupby(["label", "split"]).size().tolist() == [2, 1] * 7


def test_val_is_drawn_from_train_csv_and_never_from_test_csv(tmp_path):
    listed = {"train.csv": takes("ab", range(3)), "test.csv": takes("ab", [3])}
    texts = {name: "path,sign\n" + "".join(f"{path},{path[0]}\n" for path in each) for name, each in listed.items()}
    records = write_records(write_files(tmp_path, takes("ab", range(4)), texts), tmp_path / "out")
    assert (records.manifest.counts, paths(records, "test")) == (
        {"train": 4, "val": 2, "test": 2},
        {"a/3.npy", "b/3.npy"},
    )
    assert records.describe("test", records.trained).startswith("the index's split")


def test_a_sign_with_no_training_clip_is_not_in_the_model(tmp_path, caplog):
    data = write_files(tmp_path / "data", takes(["train/b", "train/c", "train/d", "val/a", "val/d", "test/e"], [0]))
    (data / "train/c/0.npy").write_text("damaged")
    records = write_records(data, tmp_path / "out", skip_bad=True)
    assert (records.labels, paths(records, "val"), paths(records, "test")) == (
        ("b", "d"),
        {"val/d/0.npy"},
        {"test/e/0.npy"},
    )
    (example,) = records.examples(records.select("val"))
    assert tf.train.Example.FromString(example.numpy()).features.feature["label"].int64_list.value == [1]
    assert len(records.manifest.left_out) == 2
    assert "3 signs have no training clip, such as 'a', 'c', 'e'" in caplog.text


def test_a_label_map_keeps_its_numbers_and_its_untrained_signs_are_named(tmp_path, caplog):
    write_files(tmp_path / "data", takes("ac", [0]), {"sign_to_prediction_index_map.json": '{"c": 0, "b": 1, "a": 2}'})
    assert write_records(tmp_path / "data", tmp_path / "out").labels == ("c", "b", "a")
    assert "1 signs have no training clip, such as 'b'" in caplog.text


def test_one_sign_is_refused(tmp_path):
    write_files(tmp_path, takes("a", range(2)), {"train.csv": "path,sign\na/0.npy,a\na/1.npy,a\n"})
    with pytest.raises(InputError, match="only the sign 'a' has clips to train on"):
        write_records(tmp_path, tmp_path / "out")


@pytest.mark.parametrize(
    "text",
    [
        "video,gloss,frame_start,frame_end\nf.npy,a,1,6\nf.npy,b,7.0,-1\nf.npy,b,9,13\n",
        "video;gloss;start;end;fps\nf.npy;a;00:00:00.0;00:00:00.2;30\nf.npy;b;0,2;0,4;30\nf.npy;b;0,27;0,43;30\n",
    ],
)
def test_ranges_of_one_file(tmp_path, text):
    write_files(tmp_path, ["f.npy"], {"index.csv": text}, frames=12)
    records = write_records(tmp_path, tmp_path / "out", skip_bad=True)
    first, second = (clip[:, MODEL_POINTS] for clip in records.read(records.select("train")))
    whole = clip_for("f.npy", 12)[:, MODEL_POINTS]
    assert_array_equal([first, second], [whole[:6], whole[6:]])
    assert records.manifest.left_out == [f"{tmp_path}/f.npy: it has 12 frames, and the index asks for frame 13"]


def test_building_again_keeps_the_shards_that_are_being_read(tmp_path):
    data, out = write_files(tmp_path / "data", takes("ab", range(3))), tmp_path / "out"
    write_records(data, out)
    reader = Records(out)
    view = reader.divided(reader.division)
    del reader
    for _ in range(2):
        write_records(data, out)
    assert len(list(view.read(view.select("train")))) == 4
    del view
    gc.collect()
    folder = write_records(data, out).manifest.folder
    assert {path.name for path in out.iterdir()} == {folder, "manifest.json"}


def test_shards_that_vanish_are_a_clear_error(tmp_path):
    records = write_records(write_files(tmp_path / "data", takes("ab", [0])), tmp_path / "out")
    examples = records.examples(records.select("train"))
    shutil.rmtree(tmp_path / "out")
    with pytest.raises(InputError, match="a shard was removed"), records.reading():
        list(examples)


def test_a_second_build_leaves_the_first_ones_draft(tmp_path, monkeypatch):
    data, read_clips = write_files(tmp_path / "data", takes("ab", [0])), loading.read_clips

    def read_during_a_second_build(*arguments, **options):
        monkeypatch.undo()
        with pytest.raises(InputError, match="another slr-tf command is writing"):
            write_records(data, tmp_path / "out")
        return read_clips(*arguments, **options)

    monkeypatch.setattr(loading, "read_clips", read_during_a_second_build)
    assert write_records(data, tmp_path / "out", workers=1).manifest.counts == {"train": 2}
