"""Users' files to clips and labels."""

from slr_tf.readers.landmark_files import read_clips, read_landmarks

__all__ = ["read_clips", "read_landmarks"]
