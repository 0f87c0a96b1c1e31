"""Comparing contenders on a machine whose speed drifts."""

import statistics
import time
from collections.abc import Callable, Mapping


def compare(contenders: Mapping[str, Callable[[], object]], clips: int, rounds: int = 5, in_turns: bool = True) -> None:
    """Print each one's median time for `clips` clips, after one round to warm up, and its speed against the first."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    order = list(contenders) * (rounds + 1)
    for name in order if in_turns else sorted(order):
        start = time.perf_counter()
        contenders[name]()
        seconds[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    baseline = next(iter(medians.values()))
    for name, median in medians.items():
        print(
            f"{name:52}{1000 * median / clips:9.3f} ms/clip{clips / median:9.1f} clips/s{baseline / median:7.2f}x",
            flush=True,
        )
