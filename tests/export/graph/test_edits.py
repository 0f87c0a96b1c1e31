import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from numpy.testing import assert_allclose

from slr_tf import InputError, Recognizer, convert
from slr_tf.export.graph.quantise import quantise
from slr_tf.export.graph.simplify import simplify
from slr_tf.export.graph.static_int8 import measure_ranges
from slr_tf.runs.ensemble import member_scope
from slr_tf.runtime.graph import Graph, Op
from tests.support import awkward_clips, operators

rng = np.random.default_rng(0)


def converted(function, shape):
    @tf.function(input_signature=[tf.TensorSpec(shape, name="inputs")])
    def serve(inputs):
        with tf.name_scope(member_scope(0)):
            outputs = function(inputs)
        return {"outputs": tf.sin(outputs)}

    return tf.lite.TFLiteConverter.from_concrete_functions([serve.get_concrete_function()], tf.Module()).convert()


def answer(content, inputs):
    return Interpreter(model_content=content).get_signature_runner()(inputs=inputs.astype(np.float32))["outputs"]


def weights(*shape, kept=1.0):
    return (rng.normal(size=shape) * (rng.random(shape) < kept) / np.prod(shape[:-1]) ** 0.5).astype(np.float32)


def test_simplifying_keeps_the_results_and_leaves_xnnpack_all_the_work():
    kernel, matrix = weights(31, 1, 21, 1), weights(21, 8)

    def network(rows):
        shuffled = tf.expand_dims(tf.concat(tf.split(rows, [1, 2, 3, 4, 5, 6], 1)[::-1], 1), 0)
        column = tf.nn.relu(tf.nn.depthwise_conv2d(tf.reshape(shuffled, [1, -1, 1, 21]), kernel, [1] * 4, "SAME") + 0.1)
        sequence = tf.tanh(tf.reshape(column, [1, -1, 21]))
        return tf.reshape(tf.reshape(sequence, [-1, 21]) @ matrix, [1, -1, 8])

    plain = converted(network, [None, 21])
    simple = simplify(plain)
    for frames in (1, 40, 7):
        assert_allclose(answer(simple, rows := rng.normal(size=(frames, 21))), answer(plain, rows), atol=1e-5)
    assert operators(plain)[1] - operators(simple)[1] == {"SPLIT_V", "CONCATENATION", "EXPAND_DIMS"}
    assert operators(simple)[0].count("RESHAPE") < operators(plain)[0].count("RESHAPE")
    graph = Graph(simple)
    assert [graph.shape(each.inputs[1])[1] for each in graph.operators if graph.kind(each) == Op.DEPTHWISE_CONV_2D] == [
        16,
        15,
    ]


def test_what_follows_a_resampling_is_a_run_of_its_own():
    plain = converted(lambda rows: tf.tanh(tf.tanh(tf.matmul(rows, rows, transpose_a=True)) + 1), [1, None, 32])
    simple, rows = simplify(plain), rng.normal(size=(1, 5, 32))
    assert_allclose(answer(simple, rows), answer(plain, rows), atol=1e-6)
    assert operators(simple)[0].count("DELEGATE") == operators(plain)[0].count("DELEGATE") + 1


@pytest.mark.parametrize(
    ("form", "tolerance"), [("float32", 1e-6), ("float16", 1e-3), ("int8", 0.01), ("static int8", 0.02)]
)
def test_every_form_of_a_pruned_cnn_is_close_small_and_on_xnnpack(form, tolerance):
    stem, spatial, pointwise = weights(3, 3, 3, 128), weights(3, 3, 128, 1), weights(1, 1, 128, 128, kept=0.1)

    def network(images):
        wide = tf.nn.silu(
            tf.minimum(tf.nn.conv2d(tf.pad(images, [[0, 0], [1, 1], [1, 1], [0, 0]]), stem, 2, "VALID"), 1.0)
        )
        mixed = tf.nn.conv2d(tf.nn.depthwise_conv2d(wide, spatial, [1] * 4, "SAME") * 10, pointwise, 1, "SAME")
        return tf.reduce_mean(wide + mixed, [1, 2], keepdims=True)

    plain, images = converted(network, [1, 16, 8, 3]), rng.normal(size=(9, 1, 16, 8, 3)).astype(np.float32)
    ranges = [measure_ranges(plain, 0, images[1:])]
    content, _ = quantise(plain, [form], ranges)
    assert np.abs(answer(content, images[0]) - answer(plain, images[0])).mean() < tolerance
    assert (len(content) < 0.7 * len(quantise(plain, [form], ranges, portable=True)[0])) == (form != "int8")
    assert ("QUANTIZE" in operators(content)[0]) == (form == "static int8")
    assert not operators(content)[1] - {"SIN"}


@pytest.mark.parametrize("names", [("glosser", "bert"), ("speller",)])
def test_a_fixed_length_gives_the_same_answers(run_of, tmp_path, names):
    runs = list(map(run_of, names))
    fixed = Recognizer(convert(runs, tmp_path / "fixed", precision="float32", frames=97, weights=[1] * len(runs)).path)
    interpreter = Interpreter(str(tmp_path / "fixed"))
    assert all(
        -1 not in each["shape_signature"] for each in interpreter.get_input_details() + interpreter.get_output_details()
    )
    first, too_long, *others = awkward_clips()
    for clip in (first, *others):
        expected = np.mean([run.model(run.model.preprocessor(clip))[0] for run in runs], 0)
        assert_allclose(fixed.predict(clip).logits, expected, atol=1e-3)
        assert str(fixed.predict(clip)) == str(fixed.task.from_logits(expected))
    assert fixed.predict(first[:0]).doubt
    with pytest.raises(InputError, match=r"500 frames is too long .* --frames 97"):
        fixed.predict(too_long)
