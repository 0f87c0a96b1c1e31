"""Edits to a converted TFLite model: rewrites for speed, quantisation and sparse weights."""
