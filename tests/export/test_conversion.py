import json
import shutil
import zipfile
from dataclasses import astuple, replace

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from numpy.testing import assert_allclose

from slr_tf import InputError, Recognizer, Run, convert
from slr_tf.datasets.kaggle_layout import wide_table
from slr_tf.export import EnsembleModule, conversion, evaluate
from slr_tf.export.graph.quantise import quantise
from slr_tf.export.module import to_tflite
from slr_tf.export.precision import choose_precisions
from slr_tf.export.verification import Verdict, Verifier
from slr_tf.models import LandmarkModel
from slr_tf.runs.ensemble import Member, choose_weighting
from slr_tf.tasks import Phrases, Signs
from slr_tf.tasks.metadata import Metadata
from slr_tf.training.objectives import objective_for
from tests.support import awkward_clips, operators, tiny

PUBLISHED = ("efficientnet", "bert", "deberta")
HEAVY = {"FULLY_CONNECTED", "CONV_2D", "DEPTHWISE_CONV_2D", "BATCH_MATMUL", "SOFTMAX"}


@pytest.mark.parametrize(
    ("names", "weights", "depthwise"),
    [
        (PUBLISHED, (0.5, 0.3, 0.2), "native"),
        (PUBLISHED[:1], (1,), "manual"),
        (("conformer",), (1,), "native"),
        (("speller",), (1,), "native"),
        (("glosser",), (1,), "native"),
    ],
)
def test_float32_agrees_with_keras_on_awkward_clips_in_turn(run_of, tmp_path, names, weights, depthwise):
    runs = [run_of(name) for name in names]
    export = convert(runs, tmp_path / "model.tflite", precision="float32", depthwise=depthwise, weights=weights)
    recognizer = Recognizer(export.path)
    for clip in awkward_clips():
        expected = sum(
            weight * run.model(run.model.preprocessor(clip))[0] for run, weight in zip(runs, weights, strict=True)
        )
        assert_allclose(recognizer.predict(clip).logits, expected, atol=1e-3, equal_nan=False)
    assert np.isfinite(recognizer.predict(np.empty((0, 543, 3))).logits).all()
    used, left_over = operators(export.path.read_bytes())
    assert not any(name.startswith(("Flex", "CUSTOM")) for name in used)
    assert not left_over & HEAVY
    assert ("DEPTHWISE_CONV_2D" in used) == (depthwise == "native")
    assert "RESIZE_BILINEAR" not in used, "the hypercolumn is for training alone"


def test_each_member_takes_its_own_precision_and_preprocessing_stays_float(run_of):
    plain = to_tflite(EnsembleModule([run_of("efficientnet").model, run_of("bert").model], [0.5, 0.5]))
    clip = awkward_clips()[3]
    expected = Interpreter(model_content=plain).get_signature_runner()(inputs=clip)["outputs"]
    for plan, ranks in ((["int8", "float32"], {4}), (["float16", "int8"], {2})):
        content, _ = quantise(plain, plan)
        interpreter = Interpreter(model_content=content)
        assert_allclose(interpreter.get_signature_runner()(inputs=clip)["outputs"], expected, atol=0.1)
        shapes = {tuple(tensor["shape"]) for tensor in interpreter.get_tensor_details() if tensor["dtype"] == np.int8}
        assert {len(shape) for shape in shapes} == ranks
        assert not shapes & {(210, 21), (190, 40)}
        assert not operators(content)[1] & HEAVY
    assert len(content) < 0.8 * len(plain)


@pytest.mark.parametrize(
    ("fragile", "keras_score", "expected"),
    [
        (None, 0.9, ("int8", "int8", "int8")),
        ((1, "int8"), 0.9, ("int8", "float16", "int8")),
        (None, None, ("float16",) * 3),
        (None, 0.91, ("float32",) * 3),
        # Where float16 loses more than is allowed too, half a point of that is put down to ties, and no more.
        (None, 0.905, ("int8",) * 3),
        ((1, "int8"), 0.905, ("int8", "float16", "int8")),
        (None, 0.907, ("float32",) * 3),
    ],
)
def test_auto_quantises_only_where_the_answers_hold(fragile, keras_score, expected):
    def judge(plan):
        return Verdict(None, 0.89 if fragile in enumerate(plan) else 0.896, 1.0)

    assert choose_precisions(3, {}, judge, keras_score) == expected


def test_auto_falls_back_on_float32_when_the_logits_are_off():
    def judge(plan):
        return Verdict(None if set(plan) == {"float32"} else "off", 0.9, 1.0)

    assert choose_precisions(2, {0: 0}, judge, 0.9) == ("float32", "float32")


@pytest.mark.parametrize(
    ("score", "agreement", "form"), [(0.9, 1, "static int8"), (0.89, 1, "int8"), (0.9, 0.9, "int8")]
)
def test_a_cnn_goes_static_only_if_its_score_and_its_answers_hold(score, agreement, form):
    def judge(plan):
        return Verdict(None, score, 1.0, agreement) if "static int8" in plan else Verdict(None, 0.9, 1.0)

    assert choose_precisions(2, {0: 0.98}, judge, 0.9) == (form, "int8")


def test_auto_leaves_out_a_member_with_no_say(run_of, tmp_path):
    export = convert([run_of("efficientnet"), run_of("bert")], tmp_path / "model.tflite", weights=[0.001, 1])
    assert [member["precision"] for member in export.members] == ["left out", "int8"]
    assert "CONV_2D" not in operators(export.path.read_bytes())[0]


def test_an_export_that_disagrees_with_keras_never_appears(run_of, sign_model, tmp_path, monkeypatch):
    monkeypatch.setattr(conversion, "to_tflite", lambda module: sign_model.read_bytes())
    earlier = shutil.copy(sign_model, tmp_path / "model.tflite")
    with pytest.raises(InputError, match="differ from Keras"):
        convert([run_of("efficientnet")], earlier, precision="float32", submission=tmp_path / "submission.zip")
    assert list(tmp_path.iterdir()) == [earlier]
    assert earlier.read_bytes() == sign_model.read_bytes()


def test_a_network_that_amplifies_rounding_is_still_exported(signs):
    def touchy(num_classes):
        wide = keras.layers.Dense(64, keras.ops.sin, kernel_initializer=keras.initializers.RandomNormal(0, 8))
        return keras.Sequential([keras.layers.Flatten(), wide, keras.layers.Dense(num_classes)])

    model = tiny("glosser").replace(network=touchy).build_model(signs)
    verifier, content = Verifier([Member(model)], [1.0]), to_tflite(EnsembleModule([model], [1.0]))
    assert verifier.check(content, ["float32"]).fault is None
    verifier._rounding_noise = 0
    assert "differ from Keras" in verifier.check(content, ["float32"]).fault


def test_someone_elses_file_is_not_replaced(run_of, tmp_path):
    (tmp_path / "notes").write_text("mine")
    for out, submission in ((tmp_path / "notes", None), (tmp_path / "new", tmp_path / "notes")):
        with pytest.raises(InputError, match="notes: exists and was not written by slr_tf"):
            convert([run_of("bert")], out, submission=submission)


def test_members_that_do_not_go_together_are_refused(run_of, tmp_path):
    bert = run_of("bert").model
    reordered = LandmarkModel(bert.network, bert.preprocessor, Signs(bert.labels[::-1]))
    for members, cause in (
        ([bert, reordered], "different labels"),
        ([run_of("conformer"), run_of("speller")], "different time bases"),
    ):
        with pytest.raises(InputError, match=cause):
            convert(members, tmp_path / "model.tflite")


def test_a_ctc_ensemble_must_validate_as_well_as_its_best_member(run_of, tmp_path):
    good, other = run_of("speller"), Run(run_of("speller").path)
    assert [member["weight"] for member in convert([good, other], tmp_path / "twins.tflite").members] == [0.5, 0.5]
    classifier = other.model.network.classifier
    classifier.set_weights([weight[..., [1, 2, 3, 0, 4]] for weight in classifier.get_weights()])
    with pytest.raises(InputError, match=r"the ensemble validates at .* below"):
        convert([good, other], tmp_path / "model.tflite")


def test_weights_are_fitted_only_on_unseen_clips_and_can_be_reused(run_of, sign_model):
    members = [Member.of(run_of(name).path) for name in ("bert", "deberta")]
    fitted = choose_weighting(members)
    assert fitted.origin == "fitted on 16 held-out clips"
    assert [member["weight"] for member in Metadata.read(sign_model).members] == pytest.approx(fitted.weights)

    evidence = members[1].data_summary
    members[1].run.data_summary = replace(evidence, seen=evidence.seen | set(evidence.logits))
    assert choose_weighting(members).weights == pytest.approx([0.36 / 0.42, 0.06 / 0.42])
    assert choose_weighting(members).calibration.temperature == pytest.approx(
        run_of("bert").info.settings["temperature"]
    )
    reused = choose_weighting(members, sign_model)
    # The threshold for glimpses is measured on the export, after the weights are fitted.
    expected = replace(fitted.calibration, glimpse_threshold=Metadata.read(sign_model).calibration.glimpse_threshold)
    assert reused.weights == pytest.approx(fitted.weights)
    assert astuple(reused.calibration)[:3] == pytest.approx(astuple(expected)[:3])
    assert astuple(reused.calibration)[3:] == astuple(expected)[3:]
    with pytest.raises(InputError, match="are for bert, deberta, not for deberta, bert"):
        choose_weighting(members[::-1], sign_model)


def test_the_sign_contract(sign_model, signs):
    interpreter = Interpreter(model_content=zipfile.Path(sign_model.with_suffix(".zip"), "model.tflite").read_bytes())
    outputs = ["doubt", "embedding", "hand_frames", "hand_seen", "outputs", "probabilities", "similarities"]
    names = {"inputs": ["inputs"], "outputs": outputs}
    assert interpreter.get_signature_list() == {"serving_default": names}
    rows = signs.select("test")
    best = [interpreter.get_signature_runner()(inputs=clip)["outputs"].argmax() for clip in signs.read(rows)]
    assert np.mean(rows.label.map(signs.task.indices) == best) == evaluate(sign_model, signs).metrics["top1"] > 0.8
    assert "int8" in [member["precision"] for member in Metadata.read(sign_model).members]


def test_the_fingerspelling_contract(phrase_model, phrases):
    archive = zipfile.Path(phrase_model.with_suffix(".zip"))
    columns = json.loads((archive / "inference_args.json").read_text())["selected_columns"]
    run = Interpreter(model_content=(archive / "model.tflite").read_bytes()).get_signature_runner("serving_default")
    result = evaluate(phrase_model, phrases)
    assert result.metrics["score"] > 0.7
    rows = phrases.select("test").head(5)
    for number, clip in zip(rows.index, phrases.read(rows), strict=True):
        outputs = run(inputs=wide_table({0: clip})[columns].to_numpy(np.float32))["outputs"]
        assert "".join("abc "[index] for index in outputs.argmax(1)) == result.table.prediction[number]
    assert run(inputs=np.empty((0, len(columns)), np.float32))["outputs"].shape == (0, 4)


def test_decoding_inside_a_tflite_graph():
    @tf.function(input_signature=[tf.TensorSpec([1, None, 4]), tf.TensorSpec([], tf.int32)])
    def decode(logits, frames):
        return objective_for(Phrases(("a", "b"))).outputs(logits, None, frames)

    content = tf.lite.TFLiteConverter.from_concrete_functions([decode.get_concrete_function()], tf.Module()).convert()
    run = Interpreter(model_content=content).get_signature_runner()
    for path, frames, text in (
        ("a-a", 3, "aa"),
        ("---", 3, ""),
        ("aabb", 4, "ab"),
        ("--b", 3, "b"),
        ("a", 0, ""),
        ("a^b", 3, "ab"),
    ):
        outputs = run(
            logits=np.eye(4, dtype=np.float32)[None, ["ab^-".index(each) for each in path]],
            frames=np.array(frames, np.int32),
        )["outputs"]
        assert outputs.shape == (len(text), 2)
        assert "".join("ab"[index] for index in outputs.argmax(1)) == text


def test_predictions_stay_text_in_a_spreadsheet(sign_model, signs, tmp_path):
    result = evaluate(sign_model, signs)
    result = replace(result, table=result.table.assign(truth="=1+1"))
    for _ in range(2):
        result.write_predictions(tmp_path / "answers.csv")
    result.write_predictions(tmp_path / "answers.jsonl")
    assert set(pd.read_csv(tmp_path / "answers.csv").truth) == {"'=1+1"}
    assert set(pd.read_json(tmp_path / "answers.jsonl", lines=True).truth) == {"=1+1"}
