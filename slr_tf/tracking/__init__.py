"""Videos and cameras to landmarks."""
