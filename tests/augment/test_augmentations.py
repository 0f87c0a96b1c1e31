from itertools import product

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal

from slr_tf import augment
from slr_tf.augment import Random
from slr_tf.core.landmarks import FINGER_CHAINS, MODEL_POINTS, POINT_NAMES
from slr_tf.datasets.synthetic.signer import Signer
from slr_tf.records import Batch, Clips, FeatureBatch
from tests.support import random_clip

HANDS = (slice(40, 61), slice(94, 115))
PARTS = (slice(40), HANDS[0], slice(61, 94), HANDS[1])
IN_PLACE = [
    augment.Affine,
    augment.PartShift,
    augment.PartScale,
    augment.PartRotation,
    augment.FingerTree,
    augment.ReplaceParts,
    augment.HandTurn,
    augment.AspectRatio,
    augment.Tremor,
]
ALL = [
    *IN_PLACE,
    augment.Flip,
    augment.SwapHands,
    augment.TimeRescale,
    augment.DropBody,
    augment.Reverse,
    augment.Concatenate,
    augment.DropPosePoints,
    augment.Linger,
    augment.RaiseAndLower,
    augment.RestingHand,
]


def batch_of(seed=0, count=12, gaps=0.2):
    clips, donors = (
        Clips.from_arrays([random_clip([seed, role, n], gaps=gaps) for n in range(count)]) for role in (0, 1)
    )
    return Batch(clips, tf.range(count)[:, None], donors.take)


def pairs(step, batch, seed=0):
    return list(zip(batch.clips.to_arrays(), step(batch, Random(seed)).clips.to_arrays(), strict=True))


def distances(points):
    return np.linalg.norm(points[:, :, None] - points[:, None], axis=-1)


@pytest.mark.parametrize("kind", ALL)
def test_each_step_is_seeded_obeys_its_probability_and_runs_in_tf_data(kind):
    batch = batch_of()

    def apply(probability, seed):
        return kind(probability)(batch, Random(seed)).clips.frames

    eager = apply(0.5, 1).numpy()
    in_graph = tf.data.Dataset.from_tensors(tf.constant([1, 0], tf.int64)).map(lambda seed: apply(0.5, seed))
    assert_allclose(in_graph.get_single_element(), eager, atol=1e-6)
    assert not np.array_equal(apply(0.5, 2), eager, equal_nan=True)
    assert_array_equal(apply(0, 1), batch.clips.frames)
    assert len(kind(0.5)(batch_of(count=1), Random(3)).clips.to_arrays()) == 1


@pytest.mark.parametrize("kind", IN_PLACE)
def test_missing_points_stay_missing_and_spread_nowhere(kind):
    batch = batch_of()
    frames = batch.clips.frames.numpy()
    frames[np.random.default_rng(0).random(frames.shape[:2]) < 0.1] = np.nan
    assert_array_equal(
        np.isnan(kind(1)(batch.with_frames(tf.constant(frames)), Random(0)).clips.frames), np.isnan(frames)
    )


def test_neighbouring_seeds_share_no_draws():
    streams = [Random(seed) for seed in (*range(5), *(tf.constant([0, batch], tf.int64) for batch in range(1, 5)))]
    draws = [tuple(random.uniform([2]).numpy()) for random in streams for _ in range(6)]
    assert len(set(draws)) == len(draws)


def spelled(count=12):
    clips = [Signer.number(number).spell("abca", np.random.default_rng(number)) for number in range(count)]
    return Batch(Clips.from_arrays(clips), tf.zeros([count, 1], tf.int32))


def test_raising_and_lowering_add_lower_frames_around_the_unchanged_clip():
    depths = []
    for old, new in pairs(augment.RaiseAndLower(1), spelled(24)):
        start = max(at for at in range(len(new) - len(old) + 1) if np.array_equal(new[at : at + len(old)], old, True))
        wrists = np.fmax(new[:, 40, 1], new[:, 94, 1])
        for added, edge in (
            (wrists[:start][::-1], wrists[start:]),
            (wrists[start + len(old) :], wrists[: start + len(old)][::-1]),
        ):
            path = np.r_[edge[~np.isnan(edge)][0], added[~np.isnan(added)]]
            assert (np.diff(path) > -1e-6).all()
            depths.append(path[-1] - path[0])
        assert (np.isnan(new[:, [40, 94], 0]).all(0) == np.isnan(old[:, [40, 94], 0]).all(0)).all()
    assert np.median(depths) > 0.1


def test_a_resting_hand_fills_the_empty_slot_and_stays_still():
    for old, new in pairs(augment.RestingHand(1), spelled()):
        empty, used = HANDS if np.isnan(old[:, HANDS[0]]).all() else HANDS[::-1]
        assert_array_equal(new[:, used], old[:, used])
        assert np.isnan(new[:, empty]).mean() < 0.6
        assert np.nanstd(new[:, empty], 0).max() < 1e-6
        assert np.nanmean(new[:, empty.start, 1]) > np.nanmean(new[:, used.start, 1])


def test_lingering_keeps_the_order_of_frames_and_slows_holds_most():
    clip = random_clip(0, 40, gaps=0)
    clip[10:20, 468:] = clip[10, 468:] + np.random.default_rng(0).normal(0, 0.001, (10, 75, 3))
    clip[:, 0] = np.arange(40)[:, None]
    batch = Batch(Clips.from_arrays([clip] * 16), tf.zeros([16, 1], tf.int32))
    times = [new[:, 0, 0] for _, new in pairs(augment.Linger(1, max_frames=150), batch)]
    assert 149 <= max(map(len, times)) <= 150
    for time in times:
        assert time[0] == pytest.approx(0, abs=1e-3)
        assert time[-1] > 38
        assert 0 < np.diff(time).min() <= np.diff(time).max() < 1.001
    time = np.concatenate(times)
    assert ((time > 10) & (time < 19)).sum() > 2 * ((time > 25) & (time < 34)).sum()


def test_the_aspect_ratio_stretches_x_and_z_alike():
    for old, new in pairs(augment.AspectRatio(1, factor=2), batch_of(gaps=0)):
        stretch = new[0, 0, 0] / old[0, 0, 0]
        assert 0.5 <= stretch <= 2
        assert_allclose(new, old * (stretch, 1, stretch), atol=1e-6)


def test_parts_of_the_pose_go_whole_and_for_the_whole_clip():
    lost = np.array(
        [np.isnan(new).any((0, 2)) for _, new in pairs(augment.DropPosePoints(1, 0.3, 0), batch_of(0, 99, 0))]
    )
    assert not lost[:, np.r_[:61, 94:115]].any()
    assert (lost[:, 61:72] == lost[:, 61:62]).all()
    assert lost[:, [61, 72, 74, 76]].mean() == pytest.approx(0.3, abs=0.07)


def test_the_share_of_clips_changed_is_the_probability():
    changed = [not np.array_equal(old, new) for old, new in pairs(augment.Affine(0.3), batch_of(count=400, gaps=0))]
    assert np.mean(changed) == pytest.approx(0.3, abs=0.06)


@pytest.mark.parametrize(
    ("step", "parts", "bounds"),
    [
        (augment.Affine(1, scale=(0.8, 1.5), degrees=15), [slice(None)], (0.8, 1.5)),
        (augment.PartScale(1), PARTS, (0.88, 1.14)),
        (augment.PartRotation(1), PARTS, (0.999, 1.001)),
        (augment.PartShift(1), PARTS, (0.999, 1.001)),
        (augment.HandTurn(1, stretch=0), HANDS, (0.999, 1.001)),
    ],
)
def test_affine_steps_keep_shapes(step, parts, bounds):
    for (old, new), part in product(pairs(step, batch_of(count=4, gaps=0)), parts):
        before, after = distances(old[:, part]), distances(new[:, part])
        assert bounds[0] <= after.sum() / before.sum() <= bounds[1]
        assert_allclose(after, before * after.sum() / before.sum(), atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_finger_tree_keeps_bone_lengths(seed):
    for (old, new), hand in product(pairs(augment.FingerTree(1, degrees=60), batch_of(seed), seed), HANDS):
        before, after = (
            np.linalg.norm(np.diff(clip[:, hand][:, FINGER_CHAINS], axis=2), axis=-1) for clip in (old, new)
        )
        assert_allclose(after, before, atol=1e-5)
        assert_array_equal(new[:, np.r_[:41, 61:95]], old[:, np.r_[:41, 61:95]])


@pytest.mark.parametrize("joint", range(20))
def test_a_turned_joint_moves_its_descendants_rigidly_and_nothing_else(joint):
    class OneJoint(Random):
        def chance(self, shape, probability):
            return tf.broadcast_to(tf.range(20) == joint, shape)

    batch = batch_of(count=2, gaps=0)
    old, new = (
        each.clips.frames.numpy()[:, HANDS[0]]
        for each in (batch, augment.FingerTree(1, degrees=60)(batch, OneJoint(0)))
    )
    limb = list(FINGER_CHAINS[joint // 4][joint % 4 :])
    assert np.flatnonzero((old != new).any((0, 2))).tolist() == limb[1:]
    assert_allclose(distances(new[:, limb]), distances(old[:, limb]), atol=1e-5)


@pytest.mark.parametrize("about", ["max", "face"])
def test_a_flip_twice_is_the_identity_up_to_a_shift(about):
    flip = augment.Flip(1, about=about)
    for old, new in pairs(lambda batch, random: flip(flip(batch, random), random), batch_of()):
        shift = np.nanmin(old[..., 0]) if about == "max" else 0
        assert_allclose(new, old - (shift, 0, 0), atol=1e-6)


def test_a_flip_agrees_with_the_reference_pairs(shared):
    partner = pd.read_csv(shared / "reference/mirror_pairs.csv", index_col="id").corresponding_id
    names = [POINT_NAMES[point] for point in MODEL_POINTS]
    for old, new in pairs(augment.Flip(1), batch_of()):
        swapped = old[:, [names.index(partner[name]) for name in names]]
        assert_allclose(new, swapped * (-1, 1, 1) + (np.nanmax(old[..., 0]), 0, 0), atol=1e-6)


def test_swapped_hands_are_mirrored_about_their_own_mean():
    for old, new in pairs(augment.SwapHands(1), batch_of()):
        for source, target in (HANDS, HANDS[::-1]):
            assert_allclose(
                new[:, target],
                old[:, source] * (-1, 1, 1) + 2 * old[:, source].mean(1, keepdims=True) * (1, 0, 0),
                atol=1e-6,
            )
        assert_array_equal(new[:, PARTS[0]], old[:, PARTS[0]])


def test_time_rescale_interpolates_and_keeps_gaps_their_size():
    ramp = np.broadcast_to(np.arange(40, dtype=np.float32)[:, None, None], (40, 543, 3)).copy()
    ramp[10:30:2, 468:489] = np.nan
    batch = Batch(Clips.from_arrays([ramp] * 8), tf.zeros([8, 1], tf.int32))
    for _, new in pairs(augment.TimeRescale(1, scale=(2, 2)), batch):
        time, hand = new[:, 0, 0], new[:, 40, 0]
        assert_allclose(np.diff(time[2:-2]), 0.5, atol=1e-4)
        assert np.isnan(hand).sum() == 20
        assert np.nanmax(np.abs(hand - time)) <= 0.5


def test_one_or_two_parts_take_the_donors_shape_in_their_own_place():
    counts = []
    batch = batch_of(gaps=0)
    donors = batch.donors(tf.range(12)).resized(batch.clips.length).to_arrays()
    for (old, new), donor in zip(pairs(augment.ReplaceParts(1), batch), donors, strict=True):
        replaced = [part for part in PARTS if not np.array_equal(old[:, part], new[:, part])]
        counts.append(len(replaced))
        for part in replaced:
            assert_allclose(new[:, part].mean(1), old[:, part].mean(1), atol=1e-5)
            assert np.corrcoef(distances(new[:, part]).ravel(), distances(donor[:, part]).ravel())[0, 1] > 0.9999
    assert set(counts) == {1, 2}


def test_reversing_and_joining_change_the_phrase_with_the_frames():
    clips = [random_clip(seed, frames) for seed, frames in enumerate((3, 5, 9))]
    batch = Batch(Clips.from_arrays(clips), tf.constant([[1, 2, -1], [3, 4, 5], [6, -1, -1]]))
    first, second, third = batch.clips.to_arrays()
    backwards = augment.Reverse(1)(batch, Random(0))
    assert backwards.labels.numpy().tolist() == [[2, 1, -1], [5, 4, 3], [6, -1, -1]]
    assert_array_equal(backwards.clips.frames, np.concatenate([first[::-1], second[::-1], third[::-1]]))
    joined = augment.Concatenate(1, max_frames=14)(batch, Random(0))
    assert joined.labels.numpy().tolist() == [[1, 2, 3, 4, 5], [3, 4, 5, -1, -1], [6, 1, 2, -1, -1]]
    assert joined.clips.length.numpy().tolist() == [8, 5, 12]
    assert_array_equal(joined.clips.frames, np.concatenate([first, second, second, third, first]))


@pytest.mark.parametrize("classes", [1, 5])
def test_mixed_labels_sum_to_one_and_mix_as_the_features_do(classes):
    targets = tf.one_hot(tf.range(200) % classes, 5)
    mixed = augment.Mixup(0.5)(FeatureBatch(targets[:, None] * 2, tf.ones(200, tf.int32), targets, targets), Random(0))
    assert_allclose(np.sum(mixed.targets, 1), 1, atol=1e-6)
    assert_allclose(mixed.features[:, 0], mixed.targets * 2, atol=1e-6)
    assert_array_equal(mixed.soft_targets, mixed.targets)
    assert np.mean(np.max(mixed.targets, 1) < 0.9999) == pytest.approx(0.5 if classes > 1 else 0, abs=0.1)


def test_an_image_loses_one_run_of_rows_and_one_of_columns():
    images = augment.MaskImage(1)(
        FeatureBatch(tf.ones([100, 160, 80, 3]), tf.ones(100, tf.int32), None), Random(0)
    ).features
    blank = np.array(images) == 0
    rows, columns = blank.all((2, 3)), blank.all((1, 3))
    assert_array_equal(blank[..., 0], rows[:, :, None] | columns[:, None])
    for runs, longest in ((rows, 80), (columns, 18)):
        assert 0.9 * longest <= runs.sum(1).max() <= longest
        assert (np.diff(runs.astype(int), prepend=0) == 1).sum(1).max() == 1


@pytest.mark.parametrize("kind", [augment.MaskFrames, augment.BlendFrames])
def test_runs_of_frames_change_and_the_padding_stays_zero(kind):
    length = tf.constant([60, 200] * 10)
    features = tf.sequence_mask(length, dtype=tf.float32)[..., None] * tf.range(1.0, 21)[:, None, None]
    changed = np.array(
        kind(1, rate=0.02, frames=5)(FeatureBatch(features, length, None), Random(0)).features != features
    )
    assert not changed[::2, 60:].any()
    assert changed[:, :60].mean() == pytest.approx(1 - 0.98**5, abs=0.05)


def test_warping_keeps_the_order_of_frames_and_the_padding():
    length = np.random.default_rng(0).integers(1, 33, 50)
    frames = (np.arange(1, 33) * (np.arange(32) < length[:, None])).astype(np.float32)
    batch = FeatureBatch(tf.constant(frames[..., None]), tf.constant(length, tf.int32), tf.zeros([50, 1]))
    assert_array_equal(augment.WarpTime(0)(batch, Random(0)).features, batch.features)
    warped = augment.WarpTime(1)(batch, Random(0)).features.numpy()[..., 0]
    assert_array_equal(warped > 0, frames > 0)
    assert (warped != frames).any(1)[length > 15].mean() > 0.8
    for row, count in zip(warped, length, strict=True):
        assert (np.diff(row[:count]) >= 0).all()
        assert row[count - 1] - row[0] >= 0.76 * (count - 1) - 1


def test_each_side_is_masked_by_itself():
    batch = FeatureBatch(tf.ones([40, 32, 2, 3]), tf.fill([40], 32), tf.zeros([40, 1]))
    kept = augment.MaskFrames(1, rate=0.03, frames=4)(batch, Random(0)).features.numpy()
    assert_array_equal(kept.min(-1), kept.max(-1))
    assert kept.mean() == pytest.approx(0.97**4, abs=0.04)
    assert kept.max((2, 3)).mean() > 0.96


def test_only_long_clips_lose_every_second_frame():
    clips = [random_clip(frames, frames)[:, MODEL_POINTS] for frames in (1, 10, 11, 30)]
    batch = Batch(Clips.from_arrays(clips), tf.zeros([4, 1], tf.int32))
    for seed in range(4):
        found = augment.SkipFrames(1.0, longer_than=10)(batch, Random(seed)).clips.to_arrays()
        for before, after in zip(clips, found, strict=True):
            options = [before] if len(before) <= 10 else [before[first::2][: len(before) // 2] for first in (0, 1)]
            assert any(np.array_equal(after, each, equal_nan=True) for each in options)
