"""Indexes and folders to labelled clips, their splits, and the synthetic signer."""
