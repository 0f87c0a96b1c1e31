import numpy as np
import pytest
import tensorflow as tf
from benchmarks.untidy import CAMERAS
from numpy.testing import assert_allclose

from slr_tf.batches import Clips
from slr_tf.datasets.synthetic.signer import Signer
from slr_tf.features import SideFeatures
from slr_tf.features.resampling import frame_numbers
from slr_tf.features.sign_span import sign_span

LEFT, POSE, RIGHT = np.r_[468:489], np.r_[489:522], np.r_[522:543]
SHAPE = np.r_[:21, 96:117]
EXACT = {
    **{
        name: CAMERAS[name]
        for name in ("mirrored", "each end held for 50 frames", "hand slots swapped", "no face and no z")
    },
    "further away, and to one side": lambda clip: clip * 0.4 + (0.5, 0.1, 0),
    "x reversed, with no points renamed": lambda clip: clip * (-1, 1, 1) + (1, 0, 0),
    "nobody there at first": lambda clip: np.concatenate([np.full((30, 543, 3), np.nan), clip]),
}


def features(clip):
    return SideFeatures()(clip.astype(np.float32))["features"][0].numpy()


def one_handed(seed):
    clip = Signer.number(seed).sign(f"sign_{seed}", np.random.default_rng(seed))
    clip[:, RIGHT if Signer.number(seed).left_handed else LEFT] = np.nan
    return clip


@pytest.mark.parametrize("seed", range(4))
def test_the_camera_does_not_matter(seed):
    clip = one_handed(seed)
    expected = features(clip)
    for name, change in EXACT.items():
        assert_allclose(features(change(clip)), expected, atol=2e-3, err_msg=name, equal_nan=False)
    # These two can move an end of the sign by a frame.
    between_signs = np.abs(features(one_handed(seed + 5)) - expected).mean()
    for name, share in (("x squeezed from 1:1 to 16:9", 0.2), ("half the frame rate", 0.5)):
        assert np.abs(features(CAMERAS[name](clip)) - expected).mean() < share * between_signs, name


@pytest.mark.parametrize("seed", range(4))
def test_untidy_clips_look_like_the_sign(seed):
    clip = one_handed(seed)
    wrists = clip[:, [LEFT[0], RIGHT[0]]]
    clip[:, POSE[15:17]] = np.where(np.isnan(wrists), clip[:, POSE[15:17]], wrists)
    expected = features(clip)
    between_signs = np.abs(features(one_handed(seed + 5)) - expected).mean()
    shares = {"a bystander's hand": 1e-4, "hands measured from their wrists": 1e-3, "one ear missing": 0.05}
    shares |= {"no shoulders": 0.2, "no head": 0.4, "a restless wait at both ends": 0.6}
    for name, share in shares.items():
        assert np.abs(features(CAMERAS[name](clip)) - expected).mean() < share * between_signs, name


def test_features_stay_small_whatever_is_missing():
    rng, clips = np.random.default_rng(0), []
    for seed in range(300):
        clips.append(clip := one_handed(seed % 5)[::6])
        clip[:, POSE[rng.random(len(POSE)) < rng.uniform(0.5, 1)]] = np.nan
        if seed % 2:
            clip[:, np.r_[LEFT, RIGHT]] = np.nan
    packed = Clips.from_arrays(clips)
    assert np.abs(SideFeatures()(packed.frames, packed.length)["features"]).max() < 40


def test_with_no_pose_the_hands_give_the_place_size_and_shape():
    clip = one_handed(0)[10:11]
    clip[:, POSE] = np.nan
    hand = clip[0, RIGHT, :2] - clip[0, RIGHT, :2].mean(0)
    found = features(clip)
    assert_allclose(found[5, 0, SHAPE], (hand / np.sqrt((hand**2).sum(1).mean())).T.ravel(), atol=1e-3, equal_nan=False)
    assert not found[:, 1].any()
    assert_allclose(features(clip * 0.5 + 0.2), found, atol=1e-3)


def test_the_hand_that_moves_leads_even_if_the_resting_one_is_seen_more():
    clip = one_handed(0)
    resting = clip.copy()
    resting[:, LEFT] = np.nanmean(clip[:, RIGHT] - clip[:, RIGHT[:1]], 0) + clip[:, [POSE[15]]]
    resting[::3, RIGHT] = np.nan
    found = features(resting)
    assert found[:, 0][:, SHAPE].std(0).mean() > 10 * found[:, 1][:, SHAPE].std(0).mean()


def test_short_gaps_are_bridged_and_long_ones_are_not():
    clip = np.repeat(one_handed(0)[10:11], 64, 0)
    whole = features(clip)
    clip[6:9, RIGHT] = clip[20:60, RIGHT] = np.nan
    gapped = features(clip)
    assert_allclose(gapped[:8], whole[:8], atol=1e-3)
    assert np.abs(gapped[20, 0, SHAPE]).max() < 0.1 * np.abs(whole[20, 0, SHAPE]).max()


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("..000123444..", (4, 8)),
        ("0123", (0, 3)),
        ("..0000.", (2, 5)),
        ("000111", (2, 3)),
        ("00.1.22", (2, 4)),
        ("....", (0, 3)),
        ("1", (0, 0)),
        pytest.param("8" * 50 + "9" * 50 + "5321012358", (97, 109), id="fidgeting before"),
        pytest.param("9532101235" + "98" * 50, (0, 12), id="fidgeting after"),
        pytest.param("9221" + "." * 40 + "953210101235999", (42, 56), id="a shorter gesture long before"),
        pytest.param("9531" + "1" * 60 + "01359", (0, 68), id="a long hold inside the sign"),
    ],
)
def test_the_sign_lies_between_the_postures_held_at_its_ends(path, expected):
    """A digit is the place of a jittering hand, and a dot a frame without it."""
    rng = np.random.default_rng(0)
    seen = np.array([[[place != "."], [False]] for place in path], np.float32)
    places = np.array([0.1 * int(place) for place in path.replace(".", "0")])[:, None, None]
    hands = (rng.uniform(0.2, 0.3, 42) + places + rng.normal(0, 0.0005, (len(path), 2, 42))) * seen
    hands = tf.constant(hands.reshape(1, -1, 2, 2, 21), tf.float32)
    seen = tf.constant(seen[None, ..., None])
    span = sign_span(hands, seen, 0 * seen, frame_numbers(hands), tf.constant([len(path)]))
    assert tuple(np.ravel(span)) == expected
