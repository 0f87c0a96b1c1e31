"""This library's own recipes."""

from typing import Any

from slr_tf import augment
from slr_tf.features import HandFeatures, SideFeatures
from slr_tf.models import Glosser, Speller
from slr_tf.recipes.recipe import Recipe


def _glosser_size(clips: int, held_shapes: bool = False) -> dict[str, Any]:
    """A larger set gets fewer epochs and more towers. A small one keeps the encoder, to doubt other signs."""
    is_small, is_large = clips < 500 or held_shapes, clips >= 5000
    epochs = 30 if is_large else min(round(50 * (1500 / clips) ** 0.2), 60)
    return {
        "epochs": max(2, min(round(12_000 / clips), 60)) if held_shapes else epochs,
        "batch_size": 16 if clips < 200 else 32 if clips < 1000 else 64,
        "num_towers": 1 if is_small else 3 if is_large else 2,
        "keeps_encoder": is_small,
    }


GLOSSER = Recipe(
    name="glosser",
    task="signs",
    preprocessor=SideFeatures,
    network=Glosser,
    augmentations=(
        augment.SkipFrames(1.0),
        augment.ReplaceParts(0.3),
        augment.RunOn(0.5),
        # The features would undo any scale or shift.
        augment.Affine(1.0, scale=(1, 1), shift=0, degrees=12),
        augment.PartShift(0.8),
        augment.HandTurn(1.0, degrees=20, stretch=0.15),
        augment.FingerTree(1.0, degrees=10),
        augment.DropPosePoints(0.2),
        augment.DropBody(0.3),
    ),
    feature_augmentations=(augment.WarpTime(1.0), augment.MaskFrames(1.0, rate=0.03, frames=4)),
    sizing=_glosser_size,
    pretrained=True,
    epochs=50,
    batch_size=64,
    learning_rate=5e-3,
    optimizer="muon",
    schedule="warmup_then_cosine",
    weight_decay=0.1,
    label_smoothing=0.1,
    # Trained through their mean, the towers would be one wider network and gain nothing from disagreeing.
    auxiliary_weight=1.0,
    # On a small validation set, the best epoch is mostly the luckiest.
    keep="last",
    temperature=0.95,
    threshold=0.7,
)

SPELLER = Recipe(
    name="speller",
    task="phrases",
    preprocessor=HandFeatures,
    network=Speller,
    augmentations=(
        augment.TimeRescale(0.8, scale=(0.7, 1.3)),
        augment.HandTurn(1.0, degrees=25, stretch=0.2),
        augment.FingerTree(1.0, degrees=10, joint_probability=0.5),
        augment.Linger(0.8),
        augment.RaiseAndLower(0.8),
        augment.RestingHand(0.3),
        augment.Tremor(0.9),
        augment.AspectRatio(0.7),
        augment.DropBody(1.0, part_probability=0.4),
    ),
    feature_augmentations=(
        augment.BlendFrames(1.0, rate=0.04, frames=6),
        # Off, because a network that learns to fill gaps also invents letters while a hand rises.
        augment.MaskFrames(0.0, rate=0.015, frames=5),
    ),
    epochs=36,
    batch_size=32,
    learning_rate=4e-3,
    optimizer="adamw",
    schedule="warmup_then_cosine",
    weight_decay=0.05,
    clip_norm=5,
    auxiliary_weight=0.3,
    supplemental_share=2 / 3,
    batch_by_length=True,
    keep="last",
)
