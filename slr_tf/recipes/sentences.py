"""This library's recipe for sentences."""

from typing import Any

from slr_tf import augment
from slr_tf.features import SentenceFeatures
from slr_tf.models import Sentencer
from slr_tf.recipes.recipe import Recipe


def _size(clips: int, held_shapes: bool = False) -> dict[str, Any]:
    """CTC takes some hundred steps to find the words at all, so a small set gets more epochs."""
    return {"epochs": max(18, min(round(30_000 / clips), 100))}


SENTENCER = Recipe(
    name="sentencer",
    task="glosses",
    preprocessor=SentenceFeatures,
    network=Sentencer,
    kin="glosser",
    augmentations=(
        augment.TimeRescale(0.8, scale=(0.65, 1.5)),
        augment.VaryPace(0.8),
        augment.Affine(1.0, scale=(1, 1), shift=0, degrees=12),
        augment.PartShift(0.8),
        augment.HandTurn(1.0, degrees=25, stretch=0.18),
        augment.FingerTree(1.0, degrees=10),
        augment.RaiseAndLower(0.35, frames=16, rest=10),
        # Varies each sign of a sentence by itself.
        augment.Tremor(0.6, sway=0.5, wobble=0.08, jitter=0.03),
        augment.DropPosePoints(0.1),
        augment.DropBody(0.2),
    ),
    feature_augmentations=(augment.BlendFrames(1.0, rate=0.03, frames=3), augment.MaskFrames(1.0, rate=0.04, frames=4)),
    sizing=_size,
    pretrained=True,
    epochs=18,
    batch_size=16,
    learning_rate=5e-3,
    optimizer="muon",
    schedule="warmup_then_cosine",
    weight_decay=0.1,
    clip_norm=5,
    auxiliary_weight=1.0,
    batch_by_length=True,
    keep="last",
)
