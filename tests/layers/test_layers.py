from itertools import product

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from scipy.special import softmax

from slr_tf.layers import basic as layers
from slr_tf.layers.conv_attention import RotaryAttention, rotary_positions
from slr_tf.models import Deberta, ManualDepthwiseConv2D, TimeConv


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def assert_interchangeable(ours, stock, inputs):
    """The same outputs, gradients and state after a training step, and the same outputs after it."""
    inputs, results = tf.constant(inputs), []
    for layer in (ours, stock):
        layer.build(inputs.shape)
        layer.set_weights([np.abs(normal(int(np.prod(each.shape)))).reshape(each.shape) for each in layer.weights])
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            outputs = layer(inputs, training=True)
        gradients = tape.gradient(
            outputs, [inputs, *layer.trainable_weights], output_gradients=tf.constant(normal(*outputs.shape))
        )
        results.append([outputs, *gradients, *layer.get_weights(), layer(inputs)])
    for found, expected in zip(*results, strict=True):
        assert_allclose(np.ravel(found), np.ravel(expected), atol=2e-4, rtol=2e-4)


@pytest.mark.parametrize(("kernel", "stride", "padding"), list(product([3, 5], [1, 2], ["same", "valid"])))
def test_manual_depthwise_matches_native(kernel, stride, padding):
    options = (kernel, stride, padding)
    assert_interchangeable(ManualDepthwiseConv2D(*options), keras.layers.DepthwiseConv2D(*options), normal(2, 12, 9, 4))


@pytest.mark.parametrize(
    ("ours", "stock", "shape"),
    [
        (TimeConv(5), keras.layers.DepthwiseConv1D(5, padding="same", use_bias=False), (2, 9, 4)),
        (layers.Dense(3, "silu"), keras.layers.Dense(3, "silu"), (2, 9, 4)),
        (layers.Pointwise(3), keras.layers.Conv2D(3, 1, use_bias=False), (2, 9, 5, 4)),
        (layers.LayerNormalization("norm"), keras.layers.LayerNormalization(epsilon=1e-5), (2, 9, 4)),
        (layers.BatchNormalization(), keras.layers.BatchNormalization(), (4, 100, 4)),
    ],
)
def test_fast_layers_match_keras(ours, stock, shape):
    assert_interchangeable(ours, stock, normal(*shape))


def test_disentangled_attention_follows_the_paper():
    network = Deberta(2, num_layers=1, hidden_dim=8, num_heads=2, max_distance=3)
    network(normal(1, 4, 5))
    attention, tokens = network.encoder_layers[0].attention, normal(2, 7, 8)
    _, positions = network.add_positions(tf.constant(tokens))

    def heads(layer, values):
        return np.array(layer(values)).reshape(len(values), -1, 2, 4)

    query, key, value = (heads(layer, tokens) for layer in (attention.query, attention.key, attention.value))
    (position_query,), (position_key,) = (heads(layer, positions[0]) for layer in (attention.query, attention.key))
    scores = np.zeros((2, 2, 7, 7))
    for clip, head, i, j in np.ndindex(scores.shape):
        q, k = query[clip, i, head], key[clip, j, head]
        scores[clip, head, i, j] = (
            q @ k
            + q @ position_key[np.clip(i - j + 3, 0, 5), head]
            + k @ position_query[np.clip(j - i + 3, 0, 5), head]
        )
    expected = attention.merge(np.einsum("bhij,bjhd->bihd", softmax(scores / 12**0.5, -1), value).reshape(2, 7, 8))
    assert_allclose(attention(tokens, positions=positions), expected, atol=1e-5)
    assert_allclose(attention(tokens, positions=positions, queries=tokens[:, :1]), expected[:, :1], atol=1e-5)


def test_rotary_scores_depend_on_distance_alone():
    query, key = (np.tile(normal(1, 1, 1, 8) + shift, (1, 1, 6, 1)) for shift in (0, 1))
    scores = RotaryAttention(8, 1).score(tf.constant(query), tf.constant(key), rotary_positions(6, 8)).numpy()[0, 0]
    assert_allclose(scores[1:, 1:], scores[:-1, :-1], atol=1e-5)
    assert len(set(scores[0].round(3))) == 6
