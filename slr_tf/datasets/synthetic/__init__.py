"""A procedural signer for the demo and for tests. Its signs and letters are made up; they belong to no language."""

from slr_tf.datasets.synthetic.datasets import sample_clips, write_glosses, write_phrases, write_signs

__all__ = ["sample_clips", "write_glosses", "write_phrases", "write_signs"]
