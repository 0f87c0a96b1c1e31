"""TFRecord shards, their manifest, and the tf.data source."""

from slr_tf.batches.batch import Batch, Clips, FeatureBatch
from slr_tf.datasets.splits import Division
from slr_tf.records.records import Records
from slr_tf.records.writer import write_records

__all__ = ["Batch", "Clips", "Division", "FeatureBatch", "Records", "write_records"]
