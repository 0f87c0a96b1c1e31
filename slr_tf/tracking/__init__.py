"""Videos, photographs and cameras to landmarks."""
