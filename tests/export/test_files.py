"""What an exported file says about itself, and what happens when it is damaged."""

import re
import shutil
import zipfile

import keras
import numpy as np
import pandas as pd
import pytest
from ai_edge_litert.tools import flatbuffer_utils
from tensorflow.lite.python.convert import wrap_converter

from slr_tf import InputError, Recognizer, convert, write_records
from slr_tf.export import EnsembleModule, conversion, evaluate
from slr_tf.export.graph.quantise import quantise
from slr_tf.export.graph.simplify import simplify
from slr_tf.export.module import to_tflite
from slr_tf.tasks.metadata import Metadata
from tests.support import tiny


def test_an_export_recognises_its_training_clips_in_other_records(glosser_model, signs, sign_data, tmp_path):
    index = pd.read_csv(sign_data / "train.csv")
    index = index.assign(path=f"{sign_data}/" + index.path)
    trained, unseen = (index[index.split == split] for split in ("train", "test"))
    shuffled = pd.concat([trained[:5].assign(split="test"), unseen, trained[5:-3]]).sample(frac=1, random_state=0)
    shuffled.to_csv(tmp_path / "train.csv", index=False)
    result = evaluate(glosser_model, write_records(tmp_path, tmp_path / "records"), "test")
    assert f"5 of the {len(unseen) + 5} clips were trained on" in result.kind
    assert "3 clips from elsewhere" in result.kind
    assert (result.to_json()["trained_on"], evaluate(glosser_model, signs, "test").trained_on) == (5, 0)
    with zipfile.ZipFile(glosser_model) as archive:
        assert archive.getinfo("trained_clips.bin").file_size == 4 * len(trained)
        assert not re.search(rb"parquet|signers|/", archive.read("slr_tf.json"))


def test_damage_anywhere_is_refused_or_harmless(glosser_model, tmp_path):
    whole, path, rng = glosser_model.read_bytes(), tmp_path / "model.tflite", np.random.default_rng(0)
    model_bytes = whole.index(b"slr_tf.json") - 30
    for at in (*rng.integers(model_bytes, size=40), *range(len(whole) - 160, len(whole))):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << rng.integers(8)]) + whole[at + 1 :])
        try:
            found = Metadata.read(path)
        except InputError as error:
            assert str(error).startswith(str(path))
            assert at >= model_bytes or "damaged" in str(error)
        else:
            assert at >= model_bytes
            assert found == Metadata.read(glosser_model)


class PastTheChecksError(Exception):
    pass


@pytest.mark.parametrize("suffix", [".tflite", ".zip"])
def test_convert_replaces_its_own_broken_file_and_no_other(glosser_model, suffix, tmp_path, monkeypatch):
    def stop(model):
        raise PastTheChecksError

    def attempt(content):
        (tmp_path / f"out{suffix}").write_bytes(content)
        convert(["a run"], tmp_path / "out.tflite", submission=tmp_path / "out.zip")

    monkeypatch.setattr(conversion.Member, "of", stop)
    whole = glosser_model.with_suffix(suffix).read_bytes()
    for broken in (whole[:600], whole[:-1], whole[:5000] + bytes(99) + whole[5099:], bytes(16) + whole[16:]):
        with pytest.raises(PastTheChecksError):
            attempt(broken)

    model = flatbuffer_utils.read_model(str(glosser_model))
    model.metadata = None
    theirs = bytes(flatbuffer_utils.convert_object_to_bytearray(model))
    if suffix == ".zip":
        with zipfile.ZipFile(tmp_path / "theirs.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("model.tflite", theirs)
        theirs = (tmp_path / "theirs.zip").read_bytes()
    for content in (theirs, theirs[:5000], b"notes on a model exported_by_slr_tf"):
        with pytest.raises(InputError, match="not written by slr_tf"):
            attempt(content)


def declared_runtime(content):
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(content))
    (entry,) = (each for each in model.metadata if each.name == b"min_runtime_version")
    return tuple(map(int, bytes(model.buffers[entry.buffer].data).rstrip(b"\0").split(b".")))


def test_the_declared_runtime_is_what_tensorflow_works_out_from_the_operators(run_of):
    plain = simplify(to_tflite(EnsembleModule([run_of("bert").model, run_of("efficientnet").model], [0.5, 0.5])))
    found = {}
    for form, portable in (("float16", False), ("int8", False), ("int8", True)):
        content, _ = quantise(plain, [form, form], portable=portable)
        tool = wrap_converter._pywrap_converter_api
        rewritten = tool.MlirToFlatBuffer(tool.FlatBufferToMlir(content, False), False)
        found[form, portable] = declared_runtime(content)
        assert found[form, portable] == declared_runtime(rewritten)
    assert found["int8", False] > (2, 9, 1) >= found["int8", True]


def test_int8_is_not_reported_for_a_member_that_was_not_quantised(run_of, tmp_path, monkeypatch):
    monkeypatch.setattr("slr_tf.runtime.graph.member_scope", lambda number: "nothing has this name")
    export = convert([run_of("bert")], tmp_path / "model.tflite")
    assert export.members[0]["precision"] == "float32"
    with pytest.raises(InputError, match="no layer can be stored in int8"):
        convert([run_of("bert")], export.path, precision="int8")


def test_a_submission_is_held_to_the_competitions_time_and_runtime(signs, sign_model, tmp_path, monkeypatch):
    def network(num_classes):
        layers = keras.layers
        return keras.Sequential([layers.GlobalAveragePooling1D(), layers.Dense(num_classes)])

    def refused(cause):
        with pytest.raises(InputError, match=cause):
            convert([model], tmp_path / "model.tflite", submission=earlier)
        assert list(tmp_path.iterdir()) == [earlier]
        assert earlier.read_bytes() == sign_model.with_suffix(".zip").read_bytes()

    model = tiny("bert").replace(network=network).build_model(signs)
    earlier = shutil.copy(sign_model.with_suffix(".zip"), tmp_path / "submission.zip")
    with monkeypatch.context() as patch:
        patch.setattr("time.thread_time", iter(np.arange(0, 100, 0.024)).__next__)
        refused("about 108 ms a clip on the competition's runtime, and the limit is 100 ms")
    model.network.layers[-1].activation = keras.ops.sign
    refused(r"need TFLite 2\.11\.0, and the competition runs 2\.9\.1")


def test_the_beam_width_reaches_the_decoding(phrases, tmp_path):
    """Blank is the likeliest in every frame, but in two frames "a" is likelier than nothing: 0.64 against 0.36."""
    model = tiny("speller", num_layers=1).build_model(phrases)
    classifier = model.network.classifier
    classifier.set_weights([np.zeros(classifier.kernel.shape), np.log([0.4, 1e-6, 1e-6, 1e-6, 0.6])])
    path, clip = convert([model], tmp_path / "model.tflite").path, next(phrases.read(phrases.select("test")))
    assert [Recognizer(path, beam_width=width).predict(clip[: 2 * model.network.stride]).text for width in (1, 8)] == [
        "",
        "a",
    ]
    for width, spells in ((1, False), (2, True)):
        assert set(evaluate(path, phrases, beam_width=width).table.prediction.map(bool)) == {spells}


def test_a_submitted_cnn_avoids_int8_which_is_slow_on_the_competitions_runtime(run_of, tmp_path, monkeypatch):
    runs, files = [run_of("efficientnet")], {"out": tmp_path / "model.tflite", "submission": tmp_path / "model.zip"}
    monkeypatch.setattr("time.thread_time", iter(np.arange(0, 100, 0.003)).__next__)
    assert convert(runs, **files).members[0]["precision"] == "float16"
    with pytest.raises(InputError, match="about 165 ms a clip"):
        convert(runs, **files, precision="int8")
