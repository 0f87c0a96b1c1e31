import keras
import numpy as np
import pytest
import tensorflow as tf
from benchmarks.stock_conformer import stock_conformer
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose
from scipy.special import expit

from slr_tf import InputError, get_recipe
from slr_tf.models import Conformer, EfficientNet
from slr_tf.models.imagenet import download_weights, load_imagenet
from tests.support import TINY, awkward_clips, python, tiny


def randomise(layer):
    rng = np.random.default_rng(0)
    layer.set_weights(
        [weight + rng.uniform(0, 0.2, weight.shape) * (weight.ndim == 1) for weight in layer.get_weights()]
    )


@pytest.mark.parametrize("name", TINY)
def test_every_weight_gets_a_gradient_and_no_clip_depends_on_its_batch(name, signs, phrases):
    recipe = tiny(name, augment=False)
    records = signs if recipe.task == "signs" else phrases
    model = recipe.build_model(records)
    randomise(model)
    inputs, targets = next(iter(recipe.dataset(records, "val")))
    with tf.GradientTape() as tape:
        loss = model.compute_loss(inputs, targets, model(inputs, training=True))
    for weight, gradient in zip(model.trainable_weights, tape.gradient(loss, model.trainable_weights), strict=True):
        assert gradient is not None, weight.path
        assert np.isfinite(tf.convert_to_tensor(gradient)).all(), weight.path

    clips = awkward_clips()
    for clip, batched in zip(clips, model.clip_logits(clips), strict=True):
        alone = model({"features": model.preprocessor(clip)["features"]})[0]
        assert_allclose(batched, alone, atol=1e-4, equal_nan=False)


def test_fitted_models_load_in_a_new_process(signs, phrases, run_of, tmp_path):
    recipe = tiny("bert", epochs=2, num_layers=1)
    fitted = recipe.build_model(signs)
    losses = fitted.fit(
        recipe.dataset(signs, "train"), validation_data=recipe.dataset(signs, "val"), epochs=2, verbose=0
    ).history
    assert losses.keys() == {"loss", "top1", "val_loss", "val_top1"}
    models = {"fitted": fitted} | {name: run_of(name).model for name in TINY}
    clip = awkward_clips()[3]
    np.save(tmp_path / "clip.npy", clip)
    for name, model in models.items():
        model.save(tmp_path / f"{name}.keras")
    script = f"""
import keras, numpy as np, slr_tf
for name in {list(models)}:
    model = slr_tf.load_model(name + ".keras")
    np.savez(name, logits=model(model.preprocessor(np.load("clip.npy"))), labels=model.labels)
import slr_tf.training
print(int(keras.saving.load_model("fitted.keras").optimizer.iterations))
"""
    assert python("-c", script, cwd=tmp_path).stdout.strip() == "12"
    for name, model in models.items():
        loaded = np.load(tmp_path / f"{name}.npz")
        assert_allclose(loaded["logits"], model(model.preprocessor(clip)), atol=1e-4)
        assert tuple(loaded["labels"]) == model.labels


def test_the_published_conformer_has_its_size_and_63_classes():
    network = Conformer(60)
    outputs = network(tf.zeros([1, 8, 460]))
    assert outputs["logits"].shape == outputs["auxiliary"][0].shape == (1, 8, 63)
    assert network.count_params() == pytest.approx(5.2e6, rel=0.01)


def test_the_conformer_matches_one_on_stock_layers():
    features = np.random.default_rng(0).normal(size=(2, 40, 460)).astype(np.float32)
    ours, stock = Conformer(5, 4, 16, 24, name="ours"), stock_conformer(8, 4, 16, 24, frames=40)
    ours(features)
    randomise(ours)
    for layer in filter(lambda layer: layer.weights, stock.layers):
        path = layer.name.replace(".", "/")
        sources = [weight.numpy() for weight in ours.weights if weight.path.startswith(f"ours/{path}/")]
        layer.set_weights([source.reshape(target.shape) for source, target in zip(sources, layer.weights, strict=True)])
    outputs = ours(features)
    assert_allclose([outputs["logits"], *outputs["auxiliary"]], stock(features), atol=1e-4)


def pytorch_b0(weights, x):
    """timm's forward pass in NumPy, on [channels, height, width], up to the pooling."""

    def conv(x, name, stride=1):
        kernel = weights[f"{name}.weight"]
        size = kernel.shape[-1]
        windows = sliding_window_view(np.pad(x, [(0, 0), *[(size // 2,) * 2] * 2]), (size, size), (1, 2))[
            :, ::stride, ::stride
        ]
        y = (
            np.einsum("chwij,cij->chw", windows, kernel[:, 0])
            if "dw" in name
            else np.tensordot(kernel, windows, [(1, 2, 3), (0, 3, 4)])
        )
        return y + np.reshape(weights.get(f"{name}.bias", 0), (-1, 1, 1))

    def norm(x, name):
        scale, shift, mean, variance = (
            weights[f"{name}.{key}"][:, None, None] for key in ("weight", "bias", "running_mean", "running_var")
        )
        return (x - mean) / np.sqrt(variance + 1e-5) * scale + shift

    def silu(x):
        return x * expit(x)

    x = silu(norm(conv(x, "conv_stem", 2), "bn1"))
    for at in sorted({key[:10] for key in weights if key.startswith("blocks")}):
        expands = at != "blocks.0.0"
        y = silu(norm(conv(x, f"{at}.conv_pw"), f"{at}.bn1")) if expands else x
        y = silu(
            norm(conv(y, f"{at}.conv_dw", 2 if at[7:] in ("1.0", "2.0", "3.0", "5.0") else 1), f"{at}.bn{1 + expands}")
        )
        y = y * expit(conv(silu(conv(y.mean((1, 2), keepdims=True), f"{at}.se.conv_reduce")), f"{at}.se.conv_expand"))
        y = norm(conv(y, f"{at}.conv_pw{'l' * expands}"), f"{at}.bn{2 + expands}")
        x = x + y if x.shape == y.shape else y
    return silu(norm(conv(x, "conv_head"), "bn2"))


def test_imagenet_weights_compute_what_timm_computes():
    weights, network = download_weights(), EfficientNet(3)
    images = keras.ops.image.resize(np.random.default_rng(0).normal(size=(1, 8, 5, 3)), (64, 40)).numpy()
    network(images)
    load_imagenet(network, weights)
    expected = pytorch_b0(weights, images[0].transpose(2, 0, 1).astype(float))
    last = network.call_backbone(images)["block_outputs"][-1]
    assert_allclose(network.head(last)[0], expected.transpose(1, 2, 0), atol=2e-3, rtol=1e-3)
    assert [network.blocks[tap].filters for tap in network.taps] == [16, 24, 40, 112, 320]


def test_offline_the_error_names_the_setting(signs, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError("no network")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    assert get_recipe("efficientnet").pretrained
    with pytest.raises(InputError, match=r"no network.*pretrained=false"):
        tiny("efficientnet", pretrained=True).build_model(signs)
