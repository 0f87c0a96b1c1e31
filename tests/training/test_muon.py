import keras
import numpy as np
import pytest

from slr_tf.training.muon import Muon, orthogonalise


@pytest.mark.parametrize("shape", [(8, 20), (20, 8), (12, 12)])
@pytest.mark.parametrize("size", [1e-6, 1, 1e4])
def test_singular_vectors_stay_and_singular_values_come_near_one(shape, size):
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    matrix = (size * left * np.geomspace(1, 0.04, min(shape))) @ right
    found = left.T @ orthogonalise(matrix.astype(np.float32), 2.0).numpy() @ right.T / 2
    np.testing.assert_allclose(found, np.eye(min(shape)), atol=0.39)
    np.testing.assert_allclose(found, np.diag(np.diag(found)), atol=1e-3)


def test_no_gradient_gives_no_update():
    assert not orthogonalise(np.zeros((3, 4), np.float32)).numpy().any()


def test_vectors_follow_keras_adamw():
    gradients = np.random.default_rng(0).normal(size=(5, 4)).astype(np.float32)
    ends = []
    for kind in (Muon, keras.optimizers.AdamW):
        weight, optimizer = keras.Variable(np.ones(4, np.float32)), kind(0.1, weight_decay=0.2)
        for gradient in gradients:
            optimizer.apply([keras.ops.convert_to_tensor(gradient)], [weight])
        ends.append(weight.numpy())
    np.testing.assert_allclose(*ends, atol=1e-5)
