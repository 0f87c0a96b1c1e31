"""What a model asks of a network, and what it gives for a clip."""

import keras
import numpy as np
import pytest
from keras import layers
from numpy.testing import assert_allclose

from slr_tf import InputError, Run, load_model
from slr_tf.core.landmarks import MODEL_POINTS
from slr_tf.features import CraftedFeatures, ImageFeatures, SideFeatures
from slr_tf.models import Glosser, LandmarkModel
from slr_tf.tasks import Phrases, Signs
from slr_tf.training.distillation import copy_weights
from slr_tf.training.optimizers import make_optimizer
from tests.support import ROOT, TINY, random_clip, tiny

# Keras says this of any network that pools over time.
pytestmark = pytest.mark.filterwarnings("ignore:.*does not support masking")

CLIP = random_clip(0, 9)
SIGNS = Signs(("a", "b", "c"))


def pooled(num_classes, returns=lambda logits, embedding: logits):
    """Its hidden layer is as wide as there are SIGNS, so shapes alone do not show which layer is the classifier."""
    features = keras.Input([None, 972])
    embedding = layers.GlobalAveragePooling1D()(layers.Dense(3, name="hidden")(features))
    return keras.Model(features, returns(layers.Dense(num_classes, name="last")(embedding), embedding))


def model_of(make_network, task=SIGNS):
    return LandmarkModel(make_network(task.num_classes), CraftedFeatures(), task, 0.25, make_network=make_network)


@pytest.mark.parametrize("name", TINY)
def test_built_in_networks_split_into_backbone_and_head(name, signs, phrases):
    recipe = tiny(name, optimizer="adamw")
    model = recipe.build_model(signs if recipe.task == "signs" else phrases)
    features = model.preprocessor(CLIP)["features"]
    backbone = model.network.call_backbone(features)
    assert_allclose(model.embed(CLIP), backbone["embedding"][0], atol=1e-5)
    assert_allclose(model.predict(CLIP), model.network.call_head(backbone)["logits"][0], atol=1e-5)

    wider = recipe.network(model.task.num_classes + 1, **recipe.network_options)
    wider(features)
    pairs = zip(model.network.weights, wider.weights, strict=True)
    assert {own.path for own in model.label_weights()} == {own.path for own, other in pairs if own.shape != other.shape}
    assert len({weight.path for weight in model.weights}) == len(model.weights)


def test_an_embedding_is_neither_the_logits_nor_in_the_loss(tmp_path):
    model = model_of(lambda classes: pooled(classes, lambda logits, pool: {"embedding": pool, "logits": logits}))
    inputs, targets = model.preprocessor(CLIP), np.eye(3)[:1]
    hidden, hidden_bias, kernel, bias = model.get_weights()
    embedding = (inputs["features"][0].numpy() @ hidden + hidden_bias).mean(0)
    assert_allclose(model.embed(CLIP), embedding, atol=1e-5)
    assert_allclose(model.predict(CLIP), embedding @ kernel + bias, atol=1e-5)
    model.compile(loss="mse")
    loss = model.compute_loss(inputs, targets, model(inputs, training=True))
    assert_allclose(loss, np.mean((embedding @ kernel + bias - targets) ** 2), rtol=1e-4)
    model.save(tmp_path / "model.keras")
    assert_allclose(load_model(tmp_path / "model.keras").embed(CLIP), embedding, atol=1e-5)


@pytest.mark.parametrize("form", [lambda x, _: [x, x * 2], lambda x, _: {"logits": x, "auxiliary": x * 2}])
def test_auxiliary_logits_take_their_share_of_the_loss(form):
    model = model_of(lambda classes: pooled(classes, form))
    model.compile(loss="mse")
    inputs = model.preprocessor(CLIP)
    loss = model.compute_loss(inputs, np.zeros((1, 3)), model(inputs, training=True))
    assert_allclose(loss, (0.75 + 0.25 * 4) * np.mean(model.predict(CLIP) ** 2), rtol=1e-4)
    with pytest.raises(InputError, match="has no embedding"):
        model.embed(CLIP)


def test_the_classifier_of_a_users_network_is_found_whatever_its_name():
    source, target = model_of(pooled), model_of(pooled, Signs(("x", "y", "z")))
    assert [weight.path for weight in target.label_weights()] == ["last/kernel", "last/bias"]
    assert copy_weights(source, target) == 2
    assert_allclose(target.weights[0], source.weights[0])
    assert not np.allclose(target.weights[2], source.weights[2])
    muon = make_optimizer("muon", 0.1, 0.0, None, target)
    assert list(map(muon.uses_adam, target.trainable_weights)) == [False, True, True, True]


def test_a_start_gives_the_signs_that_both_have_by_name():
    source, target = (
        LandmarkModel(Glosser(len(labels), 1, 1, 8, 8), SideFeatures(), Signs(tuple(labels)))
        for labels in ("abcd", "xdb")
    )
    copy_weights(source, target)
    assert_allclose(target.predict(CLIP)[[2, 1]], source.predict(CLIP)[[1, 3]], atol=1e-5)
    assert np.abs(target.predict(CLIP)[0] - source.predict(CLIP)).min() > 1e-3


def test_a_released_run_gives_every_weight_to_a_new_model():
    source = Run(ROOT / "tests/released/0.1.0/runs/glosser").model
    target = LandmarkModel.from_config(source.get_config())
    assert copy_weights(source, target) == len(target.weights) - len(target.network.towers)
    assert_allclose(target.predict(CLIP), source.predict(CLIP), atol=1e-6)


@pytest.mark.parametrize(
    ("network", "task", "message"),
    [
        (lambda n: pooled(n, lambda x, y: {"logits": x, "pooled": y}), SIGNS, "returns .*'pooled'.*; return"),
        (lambda n: pooled(n, lambda x, y: {"embedding": y}), SIGNS, 'return "logits"'),
        (lambda n: pooled(n + 1), SIGNS, r"shape \[1, 4\], and signs need \[1, 3\]"),
        (lambda n: keras.Sequential([layers.Dense(n)]), SIGNS, r"shape \[1, 16, 3\], and signs need \[1, 3\]"),
        (pooled, Phrases(("a", "b")), r"phrases need \[1, time, 3\]"),
        (lambda n: Glosser(n, 1, 1), SIGNS, r"CraftedFeatures gives .*\[1, 16, 972\].*keyword argument 'mask'$"),
        (lambda n: keras.Sequential([layers.Flatten(), layers.Dense(n)]), SIGNS, "does not fit .* length varies"),
    ],
)
def test_a_network_that_does_not_fit_is_refused(network, task, message):
    with pytest.raises(InputError, match=message):
        model_of(network, task)


def test_a_recipe_names_itself_when_its_features_do_not_fit(signs):
    with pytest.raises(InputError, match=r"the network of bert: it does not fit its features. ImageFeatures gives"):
        tiny("bert").replace(preprocessor=ImageFeatures).build_model(signs)


def test_clips_of_either_layout_give_the_same_logits_and_others_are_refused():
    model = model_of(pooled)
    expected = model.predict(model.preprocessor(CLIP), verbose=0)[0]
    few = CLIP[:, MODEL_POINTS]
    assert_allclose([*model.clip_logits([CLIP, few]), model.predict(few)], [expected] * 3, atol=1e-5)
    for wrong, message in ((CLIP[None], "must have the shape"), (CLIP[:0], "no frames"), ([CLIP], "takes features")):
        with pytest.raises(InputError, match=message):
            model.predict(wrong, verbose=0)
