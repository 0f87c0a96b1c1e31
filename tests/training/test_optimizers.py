import json
from pathlib import Path

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose

from slr_tf.training import Lookahead, Ranger, RectifiedAdam, flat_then_cosine, one_cycle, warmup_then_cosine

# Trajectories recorded from TensorFlow Addons itself.
ADDONS = json.loads(Path(__file__).with_name("tfa_optimizers.json").read_text())


def descend(optimizer, steps):
    weights = keras.Variable(np.float32(ADDONS["w0"]))
    for _ in range(steps):
        optimizer.apply_gradients([(2 * np.float32(ADDONS["a"]) * (weights - np.float32(ADDONS["c"])), weights)])
        yield weights.numpy()


@pytest.mark.parametrize("case", ADDONS["cases"].values(), ids=ADDONS["cases"])
def test_trajectories_match_addons_even_after_serialising(case):
    optimizer = RectifiedAdam(**case["RectifiedAdam"])
    if case["Lookahead"]:
        optimizer = Lookahead(optimizer, **case["Lookahead"])
    optimizer = keras.optimizers.deserialize(keras.optimizers.serialize(optimizer))
    assert_allclose(list(descend(optimizer, 30)), case["w_after_each_step"], atol=2e-5)


def test_ranger_is_lookahead_over_radam():
    assert_allclose(list(descend(Ranger(0.05), 30)), ADDONS["cases"]["ranger"]["w_after_each_step"], atol=2e-5)


def test_total_steps_warms_up_and_decays_linearly():
    optimizer = RectifiedAdam(0.01, total_steps=10, warmup_proportion=0.2, min_lr=0.002)
    rates = [float(optimizer.learning_rate)] + [float(optimizer.learning_rate) for _ in descend(optimizer, 11)]
    assert_allclose(rates, np.interp(range(1, 13), [0, 2, 10], [0, 0.01, 0.002]), rtol=1e-5)


def test_amsgrad_never_takes_longer_steps():
    plain, capped = (
        np.array(list(descend(RectifiedAdam(0.05, beta_2=0.9, amsgrad=flag), 9))) for flag in (False, True)
    )
    assert not np.allclose(plain, capped)
    assert (np.abs(capped[5] - capped[4]) <= np.abs(plain[5] - plain[4]) + 1e-7).all()


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        (one_cycle, {0: 0.04, 10: 1, 55: 0.5, 100: 0}),
        (warmup_then_cosine, {0: 0, 5: 0.5, 10: 1, 55: 0.5, 100: 0}),
        (flat_then_cosine, {0: 1, 30: 1, 60: 1, 80: 0.5, 100: 0}),
    ],
)
def test_schedules(schedule, rates):
    assert {step: float(schedule(1.0, 100)(step)) for step in rates} == pytest.approx(rates, abs=1e-6)
    assert np.isfinite(schedule(1.0, 1)(0))
