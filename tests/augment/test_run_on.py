import numpy as np
import tensorflow as tf
from numpy.testing import assert_allclose

from slr_tf.augment import Random, VaryPace
from slr_tf.augment.run_on import RunOn
from slr_tf.batches import Batch, Clips
from slr_tf.core.landmarks import HANDS, MODEL_POINTS, NOSE, RIGHT_HAND
from tests.readers.support import signed

WRIST = MODEL_POINTS.index(RIGHT_HAND[0])


def marked(count, frames=40):
    """Clips of one posture on one body, in which the hands' z is the clip's label."""
    clips = np.repeat(signed()[None, 10:11], frames, 1).repeat(count, 0)
    clips[:, :, HANDS, 2] = np.arange(count)[:, None, None]
    return clips, tf.range(count)[:, None]


def test_a_window_has_a_label_only_if_that_sign_fills_most_of_it():
    clips, labels = marked(200)
    result = RunOn(1.0)(Batch(Clips.from_arrays(clips), labels), Random(0))
    labels, windows = result.labels.numpy()[:, 0], result.clips.to_arrays()
    assert 0.35 < np.mean(labels < 0) < 0.55
    for label, window in zip(labels[labels >= 0], np.array(windows, object)[labels >= 0], strict=True):
        is_own = np.isclose(window[:, WRIST, 2], label, atol=1e-3)
        assert is_own.mean() > 0.65 and is_own.sum() >= 12


def test_the_body_does_not_betray_the_seam_and_held_shapes_are_left_alone():
    clips, labels = marked(40)
    clips[..., :2] = clips[..., :2] * np.linspace(0.6, 1.4, 40)[:, None, None, None] + 0.1
    for window in RunOn(1.0)(Batch(Clips.from_arrays(clips), labels), Random(0)).clips.to_arrays():
        assert np.ptp(window[:, [MODEL_POINTS.index(NOSE), WRIST], :2], 0).max() < 1e-4
    stills = Batch(Clips.from_arrays(clips[:, :1]), labels)
    assert_allclose(RunOn(1.0)(stills, Random(0)).clips.frames, stills.clips.frames)


def test_a_varied_pace_keeps_both_ends_and_the_order():
    clips, labels = marked(30, 90)
    clips[..., 2] = np.arange(90)[:, None]
    varied = VaryPace(1.0)(Batch(Clips.from_arrays(clips), labels), Random(0)).clips.to_arrays()
    times = np.array(varied)[:, :, WRIST, 2]
    assert_allclose(times[:, [0, -1]], [[0, 89]] * 30, atol=1e-3)
    assert (np.diff(times) > 0).all() and np.diff(times).max() > 1.5
