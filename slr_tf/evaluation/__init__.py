"""Scores, confidence intervals and the report. Nothing here imports TensorFlow."""
