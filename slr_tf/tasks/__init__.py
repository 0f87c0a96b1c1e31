"""What is recognised: labels, decoding, metrics, and the metadata that a model file carries."""

from collections.abc import Iterable

from slr_tf.core.errors import InputError
from slr_tf.tasks.glosses import Glosses
from slr_tf.tasks.phrases import Phrases
from slr_tf.tasks.sequences import PhrasePrediction, Sequences
from slr_tf.tasks.signs import Signs
from slr_tf.tasks.task import Task

# A new task goes in here, and its objective in `training.objectives.OBJECTIVES`.
TASKS: dict[str, type[Task]] = {Signs.name: Signs, Phrases.name: Phrases, Glosses.name: Glosses}
# The task of a data set that has no index, only a folder for each label.
DEFAULT_TASK: type[Task] = Signs

__all__ = ["DEFAULT_TASK", "TASKS", "Glosses", "PhrasePrediction", "Phrases", "Sequences", "Signs", "Task", "make_task"]


def make_task(name: str, labels: Iterable[str]) -> Task:
    """The task that a stored file names, with its labels."""
    if name not in TASKS:
        raise InputError(f"its task {name!r} is not one of {', '.join(TASKS)}")
    return TASKS[name](tuple(labels))
