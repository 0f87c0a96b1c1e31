import numpy as np
import pytest
from numpy.testing import assert_allclose

from slr_tf.runs.calibration import HeldOut, calibrate, fit_weights
from slr_tf.runs.data_summary import DataSummary, Example
from slr_tf.tasks import Signs


def test_fitting_recovers_the_weights_that_made_the_labels():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(3, 4000, 6))
    classes = (1.5 * logits[0] + 0.5 * logits[1] + rng.gumbel(size=(4000, 6))).argmax(1)
    weights, temperature = fit_weights(logits, classes)
    assert_allclose([*weights, temperature], [0.75, 0.25, 0, 0.5], atol=0.03)


def test_a_calibration_holds_on_new_clips():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(8000, 6))
    classes = (3 * logits + rng.gumbel(size=logits.shape)).argmax(1)
    calibration, task = calibrate(logits[:4000], classes[:4000]), Signs(tuple("012345"))
    answers = [task.from_logits(row, calibration) for row in logits[4000:]]
    right = np.array([int(answer.label) for answer in answers]) == classes[4000:]
    doubted = np.array([answer.doubt == "low probability" for answer in answers])
    assert np.mean([answer.probability for answer in answers]) == pytest.approx(right.mean(), abs=0.02)
    assert doubted[right].mean() == pytest.approx(0.05, abs=0.015)
    assert doubted[~right].mean() > 0.1


def test_held_out_clips_are_shared_by_all_and_seen_by_none():
    def summary(seen, validated):
        return DataSummary(frozenset(seen), {key: Example(str(key), np.zeros(2)) for key in validated}, {})

    assert HeldOut.shared_by([summary({9}, {1, 2, 3, 4}), summary({3}, {2, 3, 4, 5})]).truths == ["2", "4"]
    assert HeldOut.shared_by([summary({9}, {1, 2}), summary({1, 2, 9}, {})]).truths == []


def test_a_model_that_is_always_right_does_not_doubt_sure_answers():
    classes = np.arange(300) % 3
    logits = 10 * np.eye(3)[classes] + np.random.default_rng(0).normal(size=(300, 3))
    assert calibrate(logits, classes).threshold == 0.9
