"""How many threads read a data set."""

import os

from slr_tf.core.errors import InputError


def count_workers(asked: int | None, most_by_default: int | None = None) -> int:
    """The number that was asked for, or else one for each core."""
    if asked is not None and asked < 1:
        raise InputError("the number of workers must be at least 1")
    cores = os.cpu_count() or 1
    return asked or min(cores, most_by_default or cores)
