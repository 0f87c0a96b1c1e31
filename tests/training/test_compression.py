import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from slr_tf import Recognizer, convert, train_run
from slr_tf.export import evaluate
from slr_tf.training.compression import RoundedWeights, round_activations
from tests.support import QUICK, python, random_clip, tiny


def test_keras_2_does_not_leak_into_the_process():
    python(
        "-c",
        "import os, sys, keras, tensorflow as tf; from slr_tf.training.compression import round_activations;"
        "round_activations(tf.ones([1, 2])); assert 'tensorflow_model_optimization' in sys.modules;"
        "assert 'TF_USE_LEGACY_KERAS' not in os.environ and tf.keras.Model is keras.Model",
    )


def test_activations_are_rounded_and_gradients_pass():
    values = tf.constant(np.linspace(-1, 4.1, 1000, dtype=np.float32)[None])
    with tf.GradientTape() as tape:
        tape.watch(values)
        rounded = round_activations(values)
    assert_allclose(rounded, np.round(values / 0.02) * 0.02, atol=1e-5)
    assert_allclose(tape.gradient(rounded, values)[0, 1:-1], 1)


def test_a_step_sees_rounded_weights_and_moves_the_exact_ones():
    model = keras.Sequential([keras.Input([3]), keras.layers.Dense(1, use_bias=False)])
    exact, rounded = np.array([[1.27], [0.004], [-0.516]]), np.array([[1.27], [0], [-0.52]])
    model.set_weights([exact])
    model.compile(keras.optimizers.SGD(0.15), "mse")
    model.fit(np.eye(3), np.zeros(3), callbacks=[RoundedWeights(model)], verbose=0)
    assert_allclose(model.get_weights()[0], exact - 0.1 * rounded, atol=1e-6)


def test_quantisation_aware_fine_tuning_ends_in_static_int8(signs, run_of, tmp_path):
    start = str(run_of("efficientnet").path)
    recipe = tiny("efficientnet", init=start, quantisation_aware=True, epochs=20, learning_rate=0.01, augment=False)
    run = train_run(signs, tmp_path / "run", recipe)
    export = convert([run], tmp_path / "model.tflite")
    assert run.model.network.stem.limit == 10
    assert export.members[0]["precision"] == "static int8"
    assert evaluate(export.path, signs, "val").metrics["top1"] >= run.info.validation["top1"] > 0.7

    later = tiny("efficientnet", init=str(run.path)).sized_for(signs)
    model, clip = later.build_model(signs), random_clip(0)
    assert model.network.stem.limit == 10
    assert_allclose(model(model.preprocessor(clip)), run.model(model.preprocessor(clip)), atol=1e-5)
    assert later.replace(activation_limit=6).build_model(signs).network.stem.limit == 6


def test_pruning_in_a_plain_fit_gives_a_smaller_file_with_the_same_answers(signs, tmp_path):
    recipe = tiny("bert", **QUICK, sparsity=0.8)
    model = recipe.build_model(signs)
    model.fit(recipe.dataset(signs, "train"), epochs=recipe.epochs, verbose=0)
    assert np.mean(model.network.embed.kernel.numpy() == 0) == pytest.approx(0.8, abs=1e-3)
    assert model.network.classifier.kernel.numpy().all()
    export, clip = convert([model], tmp_path / "model.tflite", precision="float32"), random_clip(0)
    assert_allclose(Recognizer(export.path).predict(clip).logits, model(model.preprocessor(clip))[0], atol=1e-3)
    dense = convert([model], tmp_path / "dense.tflite", precision="float32", submission=tmp_path / "dense.zip")
    assert dense.megabytes - export.megabytes == pytest.approx(972 * 32 * (4 - 0.2 * 6) / 1e6, rel=0.05)
