"""The tensor types: clips laid end to end, and their features."""

from slr_tf.batches.batch import Batch, Clips, FeatureBatch

__all__ = ["Batch", "Clips", "FeatureBatch"]
