import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from slr_tf.evaluation.scores import align, interval


def test_an_alignment_spells_both_texts_in_the_fewest_edits():
    rng = np.random.default_rng(0)
    for _ in range(200):
        truth, guess = ("".join(rng.choice(list("ab "), rng.integers(8))) for _ in range(2))
        pairs = align(truth, guess)
        assert ("".join(pair[0] for pair in pairs), "".join(pair[1] for pair in pairs)) == (truth, guess)
        assert sum(meant != found for meant, found in pairs) == Levenshtein.distance(truth, guess)


def test_intervals():
    # Wilson's for 81 of 263 is the worked example in Newcombe (1998).
    assert interval(np.arange(263) >= 81, np.ones(263)) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    errors = np.tile([0, 4], 200)
    assert interval(errors, np.full(400, 10)) == pytest.approx((0.8 - 1.96 * 0.01, 0.8 + 1.96 * 0.01), abs=0.003)
