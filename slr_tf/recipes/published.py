"""The two Kaggle systems, with their authors' values. docs/recipes.md gives credit and lists what we chose."""

from slr_tf import augment
from slr_tf.features import CraftedFeatures, ImageFeatures, MotionFeatures
from slr_tf.models import Bert, Conformer, Deberta, EfficientNet
from slr_tf.recipes.recipe import Recipe

# Where the authors searched for their CNN's values.
TUNING_RANGES = {
    "learning_rate": (2e-3, 3e-3),
    "dropout": (0.1, 0.25),
    "epochs": (170, 185),
    "label_smoothing": (0.5, 0.7),
    "poor_power": (0.75, 2.0),
    "similar_power": (0.75, 2.0),
    "probability": (0.1, 0.5),
}

EFFICIENTNET = Recipe(
    name="efficientnet",
    task="signs",
    preprocessor=ImageFeatures,
    network=EfficientNet,
    augmentations=(
        augment.ReplaceParts(0.24),
        augment.Affine(0.24, scale=(0.8, 1.3), shift=0.1),
        augment.PartShift(0.21),
        augment.PartScale(0.31, scale=(0.88, 1.14)),
        augment.PartRotation(0.17, degrees=10),
        augment.TimeRescale(0.37, scale=(0.8, 1.5)),
        augment.Flip(0.22, about="max"),
        augment.FingerTree(0.37, degrees=5, joint_probability=0.5),
    ),
    feature_augmentations=(augment.Mixup(0.49, alpha=1.26), augment.MaskImage(0.98, frames=80, points=18)),
    epochs=182,
    batch_size=64,
    learning_rate=2.7e-3,
    optimizer="radam",
    schedule="one_cycle",
    weight_decay=0.01,
    label_smoothing=0.51,
    auxiliary_weight=0.4,
    pretrained=True,
    ensemble_weight=0.58,
    temperature=0.45,
    search_ranges=TUNING_RANGES,
)

BERT = Recipe(
    name="bert",
    task="signs",
    preprocessor=CraftedFeatures,
    network=Bert,
    augmentations=(
        augment.Affine(0.8, scale=(0.8, 1.5), shift=0.1, degrees=15),
        augment.TimeRescale(0.3, scale=(0.8, 1.5)),
        augment.Flip(0.5, about="face"),
        augment.FingerTree(0.9, degrees=4, joint_probability=0.4),
    ),
    epochs=70,
    batch_size=128,
    learning_rate=2e-4,
    optimizer="ranger",
    schedule="flat_then_cosine",
    clip_norm=10,
    label_smoothing=0.5,
    ensemble_weight=0.36,
    temperature=0.5,
)

DEBERTA = BERT.replace(name="deberta", network=Deberta, ensemble_weight=0.06)

CONFORMER = Recipe(
    name="conformer",
    task="phrases",
    preprocessor=MotionFeatures,
    network=Conformer,
    augmentations=(augment.SwapHands(0.5), augment.Reverse(0.5), augment.Concatenate(0.5, max_frames=384)),
    epochs=300,
    batch_size=128,
    learning_rate=1e-3,
    optimizer="adamw",
    schedule="warmup_then_cosine",
    weight_decay=0.01,
    auxiliary_weight=0.3,
    supplemental_share=2 / 3,
)
