import json

import keras
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from slr_tf import InputError, Recognizer, convert, get_recipe
from slr_tf.recipes import RECIPES
from slr_tf.training.fitting import plan_phases
from slr_tf.training.pipeline import Pipeline
from tests.support import tiny


def test_settings_are_converted_and_reach_networks_and_steps():
    recipe = get_recipe(
        "bert", **{"epochs": "3", "augment": "false", "num_layers": "3", "flip.probability": "0.1", "xla": "true"}
    )
    assert (recipe.epochs, recipe.augment, recipe.xla, recipe.network_options) == (3, False, True, {"num_layers": 3})
    assert [step.probability for step in recipe.augmentations] == [0.8, 0.3, 0.1, 0.9]
    assert get_recipe("bert").epochs == 70


def test_text_for_an_argument_with_no_annotation_follows_its_default():
    def network(num_classes, width=8, rate=0, gated=True, kind="plain"): ...

    options = get_recipe("bert", network=network, width="6", rate="0.5", gated="false", kind="7").network_options
    assert repr(options) == repr({"width": 6, "rate": 0.5, "gated": False, "kind": "7"})


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_a_recipes_own_values_give_it_back_through_a_file(recipe, tmp_path):
    (tmp_path / "recipe.json").write_text(json.dumps({"recipe": recipe.name, "settings": recipe.values()}))
    assert get_recipe(tmp_path / "recipe.json").values() == recipe.values()


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("gpt", {}, "one of glosser, speller"),
        ("bert", {"epoch": 3}, r"did you mean epochs\?"),
        ("bert", {"epochs": 0}, "epochs: Input should be greater than 0"),
        ("bert", {"learning_rate": "nan"}, "learning_rate: Input should be a finite"),
        ("bert", {"num_layers": "many"}, "num_layers: Input should be a valid integer"),
        ("bert", {"num_layers": 0}, "num_layers: Input should be greater than 0"),
        ("bert", {"flip.probability": 2}, "probability: Input should be less than or equal to 1"),
        ("bert", {"hidden_dim": 30}, "multiple of num_heads"),
        ("bert", {"pretrained": True}, "no pretrained weights"),
        ("conformer", {}, "hold signs, and conformer is for phrases"),
    ],
)
def test_a_bad_setting_says_what_was_expected(signs, name, settings, cause):
    with pytest.raises(InputError, match=cause):
        get_recipe(name, **settings).build_model(signs)


def test_the_last_third_of_the_conformers_epochs_has_no_supplemental_clips(phrases):
    records = phrases.divided(phrases.division)
    records.table = records.table.assign(supplemental=records.table.signer == "0")
    recipe = get_recipe("conformer", batch_size=8)
    phases = [(phase.epochs, len(phase.rows), phase.steps_per_epoch) for phase in plan_phases(recipe, records)]
    assert phases == [(range(200), 96, 12), (range(200, 300), 64, 8)]
    assert sum(len(labels) for _, labels in recipe.dataset(records, "train", supplemental=False)) == 64


def test_a_student_starts_from_the_first_layers_of_a_deeper_run(signs, run_of):
    teacher = run_of("bert")
    student = tiny("bert", num_layers=1, init=str(teacher.path), seed=5).build_model(signs).network
    for ours, theirs in (
        (student.encoder_layers[0], teacher.model.network.encoder_layers[0]),
        (student.embed, teacher.model.network.embed),
    ):
        for found, expected in zip(ours.get_weights(), theirs.get_weights(), strict=True):
            assert_array_equal(found, expected)


def test_another_architecture_is_no_start(signs, run_of):
    with pytest.raises(InputError, match="do not fit the network of efficientnet"):
        tiny("efficientnet", init=str(run_of("bert").path)).build_model(signs)


def test_max_frames_reaches_the_features():
    assert get_recipe("bert", max_frames=64).build_preprocessor().max_frames == 64


def test_class_weights_come_from_a_run_and_from_groups(signs, run_of, tmp_path):
    (tmp_path / "similar.json").write_text(json.dumps([signs.labels[:2]]))
    recipe = tiny("bert", class_weights_from=str(run_of("bert").path), similar_signs=str(tmp_path / "similar.json"))
    weights = Pipeline(recipe, signs).class_weights
    assert weights[:2].min() > 1 > weights.min()
    (tmp_path / "similar.json").write_text('[["kitty"]]')
    with pytest.raises(InputError, match="no sign 'kitty'"):
        Pipeline(recipe, signs)


def test_a_users_own_network_and_augmentation_train_and_export(signs, tmp_path):
    def network(num_classes, width=16):
        layers = keras.layers
        return keras.Sequential(
            [layers.Dense(width, "relu"), layers.GlobalAveragePooling1D(), layers.Dense(num_classes)]
        )

    def jitter(batch, random):
        return batch.with_frames(batch.clips.frames + random.symmetric([115, 3], 0.002))

    recipe = get_recipe(
        "bert",
        network=network,
        width=32,
        augmentations=[jitter],
        optimizer="adamw",
        learning_rate=3e-3,
        epochs=16,
        batch_size=8,
    )
    model = recipe.build_model(signs)
    model.fit(recipe.dataset(signs, "train"), epochs=recipe.epochs, verbose=0)
    export = convert([model], tmp_path / "own.tflite")
    assert export.members[0]["precision"] == "float16"
    rows, recognizer = signs.select("test"), Recognizer(export.path)
    assert np.mean([recognizer.predict(clip).label for clip in signs.read(rows)] == rows.label) > 0.8


def test_the_default_recipe_is_sized_by_the_data_and_keeps_what_was_given(signs):
    recipe = get_recipe("glosser")
    sizes = pd.DataFrame(map(recipe.sizing, (50, 1_500, 20_000, 100_000)))
    assert sizes.epochs.is_monotonic_decreasing
    assert sizes.keeps_encoder.tolist() == [True, False, False, False]
    assert recipe.sizing(1_000, True)["epochs"] < sizes.epochs.min()
    assert recipe.sized_for(signs).epochs == sizes.epochs[0] != recipe.epochs
    sized = recipe.replace(epochs=recipe.epochs).replace(hidden_dim=64).sized_for(signs).values()
    assert (sized["epochs"], sized["hidden_dim"], sized["batch_size"]) == (recipe.epochs, 64, 16)
    assert get_recipe("bert").sized_for(signs) == get_recipe("bert")
