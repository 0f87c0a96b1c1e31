import warnings
from itertools import combinations

import numpy as np
import pytest
import tensorflow as tf
from benchmarks.untidy import CAMERAS
from numpy.testing import assert_allclose, assert_array_equal

from slr_tf import InputError, read_landmarks
from slr_tf.core.landmarks import MIRROR, MODEL_POINTS
from slr_tf.datasets.synthetic.signer import Signer
from slr_tf.features import CraftedFeatures, HandFeatures, ImageFeatures, MotionFeatures, SideFeatures
from slr_tf.features.crafted import LIP_PAIRS, LIP_TRIPLES
from slr_tf.records import Clips
from tests.features import references
from tests.support import awkward_clips, random_clip

# The references repeat the indices on purpose, and work in NaN where the layers work in masks.
LEFT, POSE, RIGHT = np.r_[468:489], np.r_[489:522], np.r_[522:543]
LIPS = [0, 13, 14, 17, 37, 39, 40, 61, 78, 80, 81, 82, 84, 87, 88, 91, 95, 146, 178, 181, 185, 191, 267, 269, 270, 291, 308, 310, 311, 312, 314, 317, 318, 321, 324, 375, 402, 405, 409, 415]  # fmt: skip  # noqa: E501


def nearest(clip, frames):
    return clip[np.floor((np.arange(frames) + 0.5) * len(clip) / frames).astype(int)]


def standardised(points):
    return (points - np.nanmean(points)) / np.nanstd(points)


def image(clip):
    lips = [291, 37, 40, 267, 270, 80, 17, 82, 308, 181, 405, 375, 312, 310, 87, 88, 317, 318]
    return nearest(standardised(clip[:, np.r_[lips, LEFT, 489, 490, 492:495, 498:513, RIGHT]]), 160)


def crafted(clip):
    clip = nearest(clip, min(len(clip), 96))
    hand = clip[:, LEFT]
    if not references.left_leads(hand, clip[:, RIGHT], together=0.5):
        axis = np.nan_to_num(np.where(np.isnan(clip[:, 0, 0]), clip[:, 489, 0], clip[:, 0, 0]), nan=0.5)
        hand = clip[:, RIGHT]
        hand[..., 0] = 2 * axis[:, None] - hand[..., 0]
    points = standardised(np.concatenate([clip[:, LIPS], hand], 1))
    lips, hand = points[:, :40], points[:, 40:]
    steps, still = np.diff(points, axis=0), np.zeros_like(points[:1])

    def distances(part, pairs):
        return np.stack([np.linalg.norm(part[:, a, :2] - part[:, b, :2], axis=-1) for a, b in pairs], 1)

    def cosines(part, triples):
        arms = np.array([[part[:, a] - part[:, b], part[:, c] - part[:, b]] for a, b, c in triples])
        return (arms / np.linalg.norm(arms, axis=-1, keepdims=True)).prod(1).sum(-1).T

    joints = [
        joint
        for base in (1, 5, 9, 13, 17)
        for joint in ((0, base, base + 1), range(base, base + 3), range(base + 1, base + 4))
    ]
    blocks = [points, np.concatenate([steps, still]), np.concatenate([still, steps])]
    blocks += [
        distances(hand, combinations(range(21), 2)),
        distances(lips, LIP_PAIRS),
        cosines(hand, joints),
        cosines(lips, LIP_TRIPLES),
    ]
    return np.concatenate([block.reshape(len(clip), -1) for block in blocks], 1)


def motion(clip):
    points = np.nan_to_num(clip[:384, np.r_[LEFT, RIGHT, POSE, LIPS], :2]).reshape(-1, 230)
    features = np.concatenate([points, np.diff(points, axis=0, append=points[-1:])], 1)
    return np.pad(features, [(0, 384 - len(features)), (0, 0)])


@pytest.mark.parametrize("source", ["originals", "awkward"])
@pytest.mark.parametrize(
    ("layer", "reference"), [(ImageFeatures, image), (CraftedFeatures, crafted), (MotionFeatures, motion)]
)
def test_features_match_numpy(request, source, layer, reference):
    clips = awkward_clips() if source == "awkward" else map(read_landmarks, request.getfixturevalue(source))
    for clip in clips:
        with warnings.catch_warnings(action="ignore"):
            expected = np.nan_to_num(reference(clip.astype(float)))
        assert_allclose(layer()(clip)["features"][0], expected, atol=3e-4)


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (ImageFeatures, [160, 80, 3]),
        (CraftedFeatures, [None, 972]),
        (MotionFeatures, [384, 460]),
        (HandFeatures, [None, 363]),
        (SideFeatures, [32, 2, 245]),
    ],
)
def test_a_batch_in_tf_data_gives_each_clip_its_own_features(layer, shape):
    layer, clips = layer(), awkward_clips()
    packed = Clips.from_arrays(clips)
    dataset = tf.data.Dataset.from_tensors((packed.frames, packed.length)).map(layer)
    batch = dataset.get_single_element()
    assert dataset.element_spec["features"].shape[1:].is_compatible_with(shape)
    for clip, features, length in zip(clips, batch["features"].numpy(), batch["length"], strict=True):
        alone = layer(np.nan_to_num(clip))["features"][0]
        assert_allclose(features[: len(alone)], alone, atol=1e-4, equal_nan=False)
        assert not features[length:].any()


def columns(features, blocks):
    names, widths = zip(*blocks, strict=True)
    assert sum(widths) == features.shape[-1]
    return dict(zip(names, np.split(features, np.cumsum(widths)[:-1], -1), strict=True))


def varied_clips(request, source):
    if source == "originals":
        return list(map(read_landmarks, request.getfixturevalue(source)))
    signs = [Signer.number(seed).sign(f"sign_{seed}", np.random.default_rng(seed)) for seed in range(3)]
    changes = [change for name, change in CAMERAS.items() if "from their wrists" not in name]
    return [change(signs[number % 3]).astype(np.float32) for number, change in enumerate(changes)]


@pytest.mark.parametrize("source", ["originals", "untidy"])
def test_the_blocks_of_the_default_features_match_numpy(request, source):
    clips = varied_clips(request, source)
    packed = Clips.from_arrays(clips)
    sides, hands = (layer()(packed.frames, packed.length)["features"].numpy() for layer in (SideFeatures, HandFeatures))
    width = sum(width for _, width in SideFeatures.XY_BLOCKS)
    for number, clip in enumerate(clips):
        x, y, plain = np.split(sides[number], [width, 2 * width], -1)
        found = {name: np.moveaxis(xy, 0, -1) for name, xy in columns(np.array([x, y]), SideFeatures.XY_BLOCKS).items()}
        found |= columns(plain, SideFeatures.PLAIN_BLOCKS) | columns(hands[number, : len(clip)], HandFeatures.BLOCKS)
        with warnings.catch_warnings(action="ignore"):
            expected = references.side_blocks(clip.astype(float)) | references.hand_blocks(clip.astype(float))
        assert found.keys() == expected.keys()
        for name, block in expected.items():
            assert_allclose(found[name], block.reshape(found[name].shape), atol=2e-3, err_msg=f"{name} of {number}")


@pytest.mark.parametrize("layer", [CraftedFeatures, HandFeatures])
@pytest.mark.parametrize("signer", [0, 2], ids=["right-handed", "left-handed"])
def test_a_resting_hand_does_not_lead_for_being_seen_more(layer, signer):
    clip = Signer.number(signer).spell("abcdef", np.random.default_rng(0))
    lead, other = (LEFT, RIGHT) if Signer.number(signer).left_handed else (RIGHT, LEFT)
    clip[::4, lead] = np.nan
    resting = clip.copy()
    resting[:, other] = np.nanmean(clip[:, lead], 0) + np.random.default_rng(0).normal(
        (0, 0.3, 0), 0.001, (len(clip), 21, 3)
    )
    shown = slice(126) if layer is HandFeatures else slice(None)
    assert_allclose(layer()(resting)["features"][..., shown], layer()(clip)["features"][..., shown], atol=1e-4)


def test_on_kaggle_clips_the_transformers_read_the_published_hand(originals):
    for clip in map(read_landmarks, originals):
        assert_array_equal(CraftedFeatures()(clip)["features"], CraftedFeatures(by_movement=False)(clip)["features"])


def test_options_are_saved_and_a_model_without_them_keeps_its_features():
    for layer, option in ((CraftedFeatures, "by_movement"), (SideFeatures, "fill_pose")):
        config = layer().get_config()
        assert getattr(layer.from_config(config), option) is True
        del config[option]
        assert getattr(layer.from_config(config), option) is False


@pytest.mark.parametrize("layer", [ImageFeatures, CraftedFeatures, MotionFeatures, HandFeatures, SideFeatures])
def test_a_wrist_at_zero_is_a_point_and_other_layouts_are_refused(layer):
    clip = np.full((6, 543, 3), np.nan, np.float32)
    clip[:, RIGHT] = random_clip(0, 6, gaps=0)[:, RIGHT]
    clip[:, RIGHT] -= clip[:, RIGHT[:1]]
    assert_allclose(layer()(clip)["features"], layer()(clip + 1e-5)["features"], atol=2e-3)
    for points in (553, 133):
        with pytest.raises(InputError, match=f"not .6, {points}, 3."):
            layer()(np.ones((6, points, 3), np.float32))


@pytest.mark.parametrize(("frames", "drop", "spells"), [(150, 0.4, False), (5, 0.2, False), (6, -0.2, True)])
def test_a_lowered_hand_counts_as_missing_and_a_high_gesture_hides_nothing(frames, drop, spells):
    clip = Signer.number(0).spell("abcdefgh", np.random.default_rng(0))
    added = np.repeat(clip[~np.isnan(clip[:, RIGHT[0], 0])][:1], frames, 0)
    added[:, RIGHT, 1] += drop
    tidy, longer = (HandFeatures()(each)["features"][0].numpy()[:, :63] for each in (clip, np.r_[clip, added]))
    assert_array_equal(longer[: len(clip)], tidy)
    assert longer[len(clip) :].any() == spells


def test_trained_models_keep_their_choice_of_lip_pairs():
    assert len(set(LIP_PAIRS)) == 190
    assert (LIP_PAIRS[:3], int(np.sum(LIP_PAIRS))) == ([(0, 2), (0, 3), (0, 9)], 7403)


@pytest.mark.parametrize("seed", range(3))
def test_hand_features_ignore_place_size_and_leading_hand(seed):
    clip = random_clip(seed, 500)
    clip[::2, LEFT] = np.nan
    mirrored = clip.copy()
    mirrored[:, MODEL_POINTS] = clip[:, [MIRROR[point] for point in MODEL_POINTS]] * (-1, 1, 1) + (1, 0, 0)
    expected = HandFeatures()(clip)["features"]
    assert expected.shape[1] == 500
    for changed in (clip * 0.4 + 0.3, mirrored):
        assert_allclose(HandFeatures()(changed)["features"], expected, atol=1e-3)
