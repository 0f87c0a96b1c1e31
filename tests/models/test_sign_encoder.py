import numpy as np
import pytest
import tensorflow as tf
from encoder import contrast

import slr_tf
from slr_tf.core.encoder_files import ENCODER_MODEL, ENCODER_WEIGHTS
from slr_tf.datasets.synthetic import sample_clips
from slr_tf.models.network import path_in


@pytest.fixture(scope="module")
def model(signs):
    return slr_tf.get_recipe("glosser", keeps_encoder=True, num_layers=5).build_model(signs)


def test_the_two_shipped_files_are_one_network(model):
    exported = slr_tf.Recognizer(ENCODER_MODEL)
    for clip in sample_clips(3):
        assert model.embed(clip) @ exported.embed(clip) > 0.995


def test_towers_start_from_the_encoder_and_the_kept_copy_is_not_trained(model):
    with np.load(ENCODER_WEIGHTS) as stored:
        shipped = {name.removeprefix("tower/"): stored[name] for name in stored if name.startswith("tower/")}
    for tower in model.network.towers:
        found = {path_in(tower, weight): weight.numpy() for weight in tower.weights}
        assert all(np.array_equal(found[path], values) for path, values in shipped.items())
    assert model.network.encoder.weights and not model.network.encoder.trainable_weights


def test_the_encoder_pairs_up_fresh_signs_from_its_generator(model):
    real = [sample_clips(2)]
    features = next(contrast.batches(real, seed=1))
    assert len(features) == contrast.GESTURES + 2 * contrast.MADE_UP_SIGNS + 2
    embeddings = model.network.encoder.tower(features)
    shuffled = tf.gather(embeddings, np.random.default_rng(0).permutation(len(features)))
    assert contrast.contrastive_loss(embeddings) < 1.5 < 5 < contrast.contrastive_loss(shuffled)


def test_a_trained_export_embeds_as_keras_does_and_can_ignore_a_sign(run_of, signs, tmp_path):
    run, rows = run_of("glosser"), signs.select("val")
    ignored = rows.label.iloc[0]
    exported = slr_tf.Recognizer(
        slr_tf.convert([run], tmp_path / "m.tflite", precision="float32", ignore=[ignored]).path
    )
    for clip in signs.read(rows):
        np.testing.assert_allclose(exported.embed(clip), run.model.embed(clip), atol=1e-3)
        answer = exported.predict(clip)
        assert answer.label != ignored or answer.doubt == "not a known sign"
    assert any(exported.predict(clip).doubt is None for clip in signs.read(rows))
