"""Errors, whole-or-absent writes, the landmark layout, and what commands share."""
