"""The values of the two Kaggle systems, from their authors' write-ups and released configurations."""

import pytest

from slr_tf import get_recipe
from slr_tf.training import Ranger

EFFICIENTNET = {
    "epochs": 182,
    "batch_size": 64,
    "optimizer": "radam",
    "learning_rate": 2.7e-3,
    "weight_decay": 0.01,
    "schedule": "one_cycle",
    "label_smoothing": 0.51,
    "poor_power": 0.82,
    "similar_power": 1.4,
    "dropout": 0.1,
    "pretrained": True,
    "hypercolumn_filters": 256,
    "auxiliary_weight": 0.4,
    "ensemble_weight": 0.58,
    "folds": 8,
    "affine": {"probability": 0.24, "scale": (0.8, 1.3), "shift": 0.1, "degrees": 0},
    "part_shift": {"probability": 0.21},
    "part_scale": {"probability": 0.31, "scale": (0.88, 1.14)},
    "part_rotation": {"probability": 0.17, "degrees": 10},
    "time_rescale": {"probability": 0.37, "scale": (0.8, 1.5)},
    "flip": {"probability": 0.22, "about": "max"},
    "finger_tree": {"probability": 0.37, "degrees": 5, "joint_probability": 0.5},
    "mixup": {"probability": 0.49, "alpha": 1.26},
    "replace_parts": {"probability": 0.24},
    "mask_image": {"probability": 0.98, "frames": 80, "points": 18},
}
TRANSFORMER = {
    "epochs": 70,
    "batch_size": 128,
    "optimizer": "ranger",
    "learning_rate": 2e-4,
    "clip_norm": 10,
    "schedule": "flat_then_cosine",
    "label_smoothing": 0.5,
    "num_layers": 4,
    "hidden_dim": 256,
    "intermediate_dim": 512,
    "num_heads": 4,
    "affine": {"probability": 0.8, "scale": (0.8, 1.5), "shift": 0.1, "degrees": 15},
    "time_rescale": {"probability": 0.3},
    "flip": {"probability": 0.5, "about": "face"},
    "finger_tree": {"probability": 0.9, "degrees": 4, "joint_probability": 0.4},
}
CONFORMER = {
    "epochs": 300,
    "batch_size": 128,
    "optimizer": "adamw",
    "learning_rate": 1e-3,
    "weight_decay": 0.01,
    "schedule": "warmup_then_cosine",
    "supplemental_share": 200 / 300,
    "auxiliary_weight": 0.3,
    "num_layers": 16,
    "hidden_dim": 160,
    "intermediate_dim": 320,
    "num_heads": 4,
    "kernel_size": 31,
    "dropout": 0.2,
    "swap_hands": {"probability": 0.5},
    "reverse": {"probability": 0.5},
    "concatenate": {"probability": 0.5, "max_frames": 384},
}
PUBLISHED = {
    "efficientnet": EFFICIENTNET,
    "bert": TRANSFORMER | {"ensemble_weight": 0.36},
    "deberta": TRANSFORMER | {"ensemble_weight": 0.06},
    "conformer": CONFORMER,
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_recipe_keeps_its_authors_values(name):
    recipe = get_recipe(name)
    steps = {step: fields for step, fields in PUBLISHED[name].items() if isinstance(fields, dict)}
    expected = {setting: value for setting, value in PUBLISHED[name].items() if setting not in steps}
    expected |= {f"{step}.{field}": value for step, fields in steps.items() for field, value in fields.items()}
    assert {setting: recipe.values()[setting] for setting in expected} == expected
    assert len(recipe.augmentations + recipe.feature_augmentations) == len(steps)
    assert recipe.network.__name__.lower() == name


def test_clips_are_cut_or_resampled_at_the_published_lengths():
    assert [get_recipe(name).build_preprocessor().max_frames for name in ("bert", "deberta")] == [96, 96]
    assert get_recipe("conformer").build_preprocessor().max_input_frames == 384


def test_ranger_looks_ahead_as_published():
    assert (Ranger().sync_period, Ranger().slow_step_size) == (5, 0.5)
