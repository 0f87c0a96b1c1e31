"""What is recognised: labels, decoding, metrics, and the metadata that a model file carries."""

from slr_tf.tasks.phrases import PhrasePrediction, Phrases
from slr_tf.tasks.signs import SignPrediction, Signs
from slr_tf.tasks.task import Task

TASKS: dict[str, type[Signs] | type[Phrases]] = {Signs.name: Signs, Phrases.name: Phrases}

__all__ = ["TASKS", "PhrasePrediction", "Phrases", "SignPrediction", "Signs", "Task"]
