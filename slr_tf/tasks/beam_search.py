"""CTC prefix beam search."""

import heapq
from collections import defaultdict

import numpy as np

from slr_tf.tasks.task import Logits

# Characters this unlikely in a frame start no new prefix, which makes most frames cost almost nothing.
_NEGLIGIBLE = 1e-4


def beam_search(characters: Logits, blank: Logits, width: int) -> tuple[int, ...]:
    """The likeliest indices, given log-probabilities of the characters [frames, n] and of the blank [frames]."""
    # For each prefix, the probability of its alignments that end in a blank, and in its last character.
    beam: dict[tuple[int, ...], list[float]] = {(): [1.0, 0.0]}
    for row, pause in zip(np.exp(characters, dtype=float), np.exp(blank, dtype=float).tolist(), strict=True):
        candidates, chances = np.flatnonzero(row > _NEGLIGIBLE).tolist(), row.tolist()
        grown: dict[tuple[int, ...], list[float]] = defaultdict(lambda: [0.0, 0.0])
        for prefix, (closed, running) in beam.items():
            grown[prefix][0] += (closed + running) * pause
            if prefix:
                grown[prefix][1] += running * chances[prefix[-1]]
            for index in candidates:
                reachable = closed if prefix[-1:] == (index,) else closed + running
                grown[(*prefix, index)][1] += reachable * chances[index]
        best = heapq.nlargest(width, grown.items(), key=lambda item: sum(item[1]))
        scale = sum(best[0][1])  # keeps long clips from underflowing
        beam = {prefix: [closed / scale, running / scale] for prefix, (closed, running) in best}
    return next(iter(beam))
