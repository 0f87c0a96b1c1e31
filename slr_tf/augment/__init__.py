"""Graph-mode augmentations on whole batches.

One on landmarks is any `(Batch, Random) -> Batch`; one on features is any `(FeatureBatch, Random) -> FeatureBatch`.
"""

from slr_tf.augment.affine import Affine, AspectRatio, PartRotation, PartScale, PartShift
from slr_tf.augment.augmentation import Augmentation, ClipAugmentation, Random
from slr_tf.augment.finger_tree import FingerTree
from slr_tf.augment.hands import DropBody, DropPosePoints, HandTurn
from slr_tf.augment.mirror import Flip, SwapHands
from slr_tf.augment.mixing import BlendFrames, MaskFrames, MaskImage, Mixup
from slr_tf.augment.pace import VaryPace
from slr_tf.augment.phrases import Concatenate, Reverse
from slr_tf.augment.replace_parts import ReplaceParts
from slr_tf.augment.resting import RaiseAndLower, RestingHand, Tremor
from slr_tf.augment.run_on import RunOn
from slr_tf.augment.timing import Linger, SkipFrames, TimeRescale, WarpTime

__all__ = [
    "Affine",
    "AspectRatio",
    "Augmentation",
    "BlendFrames",
    "ClipAugmentation",
    "Concatenate",
    "DropBody",
    "DropPosePoints",
    "FingerTree",
    "Flip",
    "HandTurn",
    "Linger",
    "MaskFrames",
    "MaskImage",
    "Mixup",
    "PartRotation",
    "PartScale",
    "PartShift",
    "RaiseAndLower",
    "Random",
    "ReplaceParts",
    "RestingHand",
    "Reverse",
    "RunOn",
    "SkipFrames",
    "SwapHands",
    "TimeRescale",
    "Tremor",
    "VaryPace",
    "WarpTime",
]
