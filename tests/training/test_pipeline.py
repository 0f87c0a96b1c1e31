import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal

from slr_tf.records import source
from slr_tf.records.example import parse_integer
from slr_tf.records.source import Source
from slr_tf.training.pipeline import Pipeline
from tests.support import tiny

SEED = tf.constant(1, tf.int64)


@pytest.mark.parametrize("pool_bytes", [2**30, 2**20])
def test_an_epoch_has_each_clip_once_with_a_donor_of_its_class(signs, monkeypatch, pool_bytes):
    monkeypatch.setattr(source, "_POOL_BYTES", pool_bytes)
    rows = signs.select("train")
    batches = list(Source(signs, rows, 5, with_donors=True).epoch(SEED))
    clips, donors = (
        np.concatenate([parse_integer(batch[role], "number") for batch in batches]) for role in ("clips", "donors")
    )
    assert len(clips) == len(set(clips)) == 45
    assert rows.label[clips].tolist() == rows.label[donors].tolist()
    assert np.mean(clips != donors) > 0.9


def test_batches_by_length_need_less_padding(phrases):
    def cells(by_length):
        batches = Source(phrases, phrases.select("train"), 8, by_length=by_length).epoch(SEED)
        return sum(8 * int(max(parse_integer(batch["clips"], "frames"))) for batch in batches)

    assert cells(True) < 1.1 * phrases.select("train").frames.sum() < cells(False)


def test_a_seed_repeats_a_dataset_whose_passes_differ(signs):
    def two_passes(seed):
        dataset = tiny("efficientnet", seed=seed).dataset(signs, "train")
        assert len(dataset) == 6
        return [np.concatenate([inputs["features"] for inputs, _ in dataset]) for _ in range(2)]

    first, second = two_passes(0)
    assert np.isfinite(first).all()
    assert not np.array_equal(first, second)
    assert_array_equal(two_passes(0), [first, second])


def test_the_pipeline_calls_no_python(signs):
    graph = tiny("bert").dataset(signs, "train")._as_serialized_graph().numpy()
    assert b"ParseExample" in graph
    assert b"PyFunc" not in graph


def test_workers_share_out_the_batches(signs):
    pipeline, rows = Pipeline(tiny("bert", augment=False), signs), signs.select("train")
    shares = [
        [
            row.tobytes()
            for inputs, _ in pipeline.training(rows, tf.data.Dataset.range(1), tf.distribute.InputContext(2, worker, 2))
            for row in inputs["features"][:, 0].numpy()
        ]
        for worker in (0, 1)
    ]
    assert [len(share) for share in shares] == [24, 24]
    assert len(set(shares[0] + shares[1])) == 48


def test_class_weights_follow_mixed_labels(signs):
    weights = np.float32([1, 2, 3, 4])
    pipeline = Pipeline(tiny("efficientnet", augmentations=()), signs)
    pipeline.class_weights = weights
    _, targets, found = next(iter(pipeline.training(signs.select("train"), tf.data.Dataset.range(1))))
    assert np.max(targets, 1).min() < 1
    assert_allclose(found, np.array(targets) @ weights, rtol=1e-6)


def test_a_teacher_answers_for_the_clips_of_its_batch(signs, run_of):
    teachers = [str(run_of(name).path) for name in ("bert", "deberta")]
    batches = list(tiny("bert", teachers=teachers, augment=False).dataset(signs, "train"))
    taught, truths = (
        np.concatenate([inputs["soft_targets"] for inputs, _ in batches]),
        np.concatenate([y for _, y in batches]),
    )
    assert_allclose(taught.sum(1), 1, atol=1e-5)
    assert np.mean(taught.argmax(1) == truths.argmax(1)) > 0.9
