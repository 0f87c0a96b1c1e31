"""Graph-mode augmentations on whole batches.

One on landmarks is any `(Batch, Random) -> Batch`; one on features is any `(FeatureBatch, Random) -> FeatureBatch`.
"""

from slr_tf.augment.affine import Affine, PartRotation, PartScale, PartShift
from slr_tf.augment.augmentation import Augmentation, ClipAugmentation, Random
from slr_tf.augment.finger_tree import FingerTree
from slr_tf.augment.hands import DropBody, HandTurn
from slr_tf.augment.mirror import Flip, SwapHands
from slr_tf.augment.mixing import BlendFrames, MaskFrames, MaskImage, Mixup
from slr_tf.augment.phrases import Concatenate, Reverse
from slr_tf.augment.replace_parts import ReplaceParts
from slr_tf.augment.timing import TimeRescale, WarpTime

__all__ = [
    "Affine",
    "Augmentation",
    "BlendFrames",
    "ClipAugmentation",
    "Concatenate",
    "DropBody",
    "FingerTree",
    "Flip",
    "HandTurn",
    "MaskFrames",
    "MaskImage",
    "Mixup",
    "PartRotation",
    "PartScale",
    "PartShift",
    "Random",
    "ReplaceParts",
    "Reverse",
    "SwapHands",
    "TimeRescale",
    "WarpTime",
]
