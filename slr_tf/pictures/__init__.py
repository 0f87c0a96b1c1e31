"""Pictures of clips, and the report of an evaluation. They need the `pictures` extra."""

from slr_tf.pictures.clip_pictures import show
from slr_tf.pictures.report import write_report

__all__ = ["show", "write_report"]
