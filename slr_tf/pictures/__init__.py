"""Pictures of clips, and the report of an evaluation. They need the `pictures` extra."""

from slr_tf.evaluation.report import write_report
from slr_tf.pictures.clip_pictures import show

__all__ = ["show", "write_report"]
