"""This library's own recipes."""

from slr_tf import augment
from slr_tf.features import HandFeatures
from slr_tf.models import Speller
from slr_tf.recipes.recipe import Recipe

SPELLER = Recipe(
    name="speller",
    task="phrases",
    preprocessor=HandFeatures,
    network=Speller,
    augmentations=(
        augment.TimeRescale(0.8, scale=(0.7, 1.3)),
        augment.HandTurn(1.0, degrees=25, stretch=0.2),
        augment.FingerTree(1.0, degrees=10, joint_probability=0.5),
        augment.DropBody(1.0, part_probability=0.4),
    ),
    feature_augmentations=(
        augment.BlendFrames(1.0, rate=0.04, frames=6),
        augment.MaskFrames(1.0, rate=0.015, frames=5),
    ),
    epochs=40,
    batch_size=32,
    learning_rate=4e-3,
    optimizer="adamw",
    schedule="warmup_then_cosine",
    weight_decay=0.05,
    clip_norm=5,
    auxiliary_weight=0.3,
    supplemental_share=2 / 3,
    batch_by_length=True,
)
