"""Comparing contenders on a machine whose speed drifts."""

import statistics
import time
from collections.abc import Callable, Mapping


def compare(contenders: Mapping[str, Callable[[], object]], clips: int, rounds: int = 5, warm_up: bool = True) -> None:
    """Print each one's median time for `clips` clips, and its speed against the first. They take turns."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(warm_up + rounds):
        for name, contender in contenders.items():
            start = time.perf_counter()
            contender()
            seconds[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(times[warm_up:]) for name, times in seconds.items()}
    baseline = next(iter(medians.values()))
    for name, median in medians.items():
        print(
            f"{name:52}{1000 * median / clips:9.2f} ms/clip{clips / median:9.1f} clips/s{baseline / median:7.2f}x",
            flush=True,
        )
