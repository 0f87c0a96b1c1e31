"""The run folder, ensembles and calibration."""
