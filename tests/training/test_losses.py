from itertools import groupby, product

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose
from scipy.special import log_softmax, softmax

from slr_tf.tasks import Phrases
from slr_tf.tasks.sequences import PADDING_LOGIT
from slr_tf.training import CtcLoss, PhraseScore
from slr_tf.training.class_weights import class_weights
from tests.support import tiny


def every_alignment(logits, label):
    probabilities, total = softmax(logits, -1), 0
    for path in product(range(3), repeat=len(logits)):
        if [index for index, _ in groupby(path) if index != 2] == label:
            total += probabilities[range(len(logits)), path].prod()
    return -np.log(total) if total and label else 0


@pytest.mark.parametrize("dense", [False, True])
def test_ctc_sums_every_alignment_and_skips_what_cannot_fit(dense):
    cases = [([0, 1], 6), ([0, 0], 3), ([1, 0, 1], 4), ([0, 0], 2), ([1, 1, 0], 1), ([], 3)]
    logits = np.random.default_rng(0).normal(size=(len(cases), 6, 3)).astype(np.float32)
    expected = [every_alignment(row[:frames], label) for row, (label, frames) in zip(logits, cases, strict=True)]
    for row, (_, frames) in zip(logits, cases, strict=True):
        row[frames:] = PADDING_LOGIT, PADDING_LOGIT, 0
    logits = tf.Variable(logits)
    with tf.GradientTape() as tape:
        losses = CtcLoss(dense, reduction=None)(tf.ragged.constant([label for label, _ in cases]).to_tensor(-1), logits)
    gradient = tape.gradient(losses, logits).numpy()
    assert_allclose(losses, expected, atol=1e-4)
    assert np.isfinite(gradient).all()
    assert [bool(row.any()) for row in gradient] == [True, True, True, False, False, False]


@pytest.mark.parametrize("dense", [False, True])
def test_ctc_is_finite_for_a_confident_mistake(dense):
    assert float(CtcLoss(dense)(tf.constant([[0]]), tf.constant([[[0.0, 0.0, 300.0]]]))) == pytest.approx(300)


def test_the_score_in_training_is_the_score_in_evaluation():
    task, rng, metric = Phrases(("a", "b")), np.random.default_rng(0), PhraseScore(2)
    logits = rng.normal(size=(20, 8, 4)).astype(np.float32)
    truths = ["".join(rng.choice(task.labels, rng.integers(1, 7))) for _ in logits]
    labels = tf.ragged.constant([task.encode(truth) for truth in truths]).to_tensor(-1)
    for part in (slice(3), slice(3, None)):
        metric.update_state(labels[part], logits[part])
    assert float(metric.result()) == pytest.approx(task.score(logits, truths))


def test_smoothing_the_auxiliary_head_weights_and_a_teacher_add_up(signs):
    model = tiny(
        "bert", label_smoothing=0.5, auxiliary_weight=0.4, distillation_weight=0.25, distillation_temperature=2
    ).build_model(signs)
    rng = np.random.default_rng(0)
    main, auxiliary = rng.normal(size=(2, 6, 4)).astype(np.float32)
    targets, teacher = rng.dirichlet(np.ones(4), (2, 6)).astype(np.float32)
    weights = np.float32(rng.uniform(0.5, 2, 6))

    def cross_entropy(logits):
        return np.mean(-weights * ((0.5 * targets + 0.5 / 4) * log_softmax(logits, -1)).sum(-1))

    supervised = 0.6 * cross_entropy(main) + 0.4 * cross_entropy(auxiliary)
    divergence = (teacher * (np.log(teacher) - log_softmax(main / 2, -1))).sum(-1).mean()
    assert_allclose(model.compute_loss({}, targets, (main, auxiliary), weights), supervised, rtol=1e-5)
    distilled = model.compute_loss({"soft_targets": teacher}, targets, (main, auxiliary), weights)
    assert_allclose(distilled, 0.75 * supervised + 0.25 * 4 * divergence, rtol=1e-5)


def test_class_weights_rise_for_poor_confused_and_named_classes():
    confusion = np.diag([10, 5, 10, 10, 0])
    confusion[1, 0] = 5
    raw = np.array([1 + 2.4**1.4, 1.6**0.82 + 2.4**1.4, 2, 1 + 2.4**1.4, 2])
    assert_allclose(class_weights(confusion, [[3]], 0.82, 1.4), raw / raw.mean(), rtol=1e-6)
    assert_allclose(class_weights(np.eye(3, dtype=int), [], 0.82, 1.4), 1)
