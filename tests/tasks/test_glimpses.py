import numpy as np
import pytest

from slr_tf.tasks import Signs
from slr_tf.tasks.task import Calibration

TASK = Signs(("a", "b"))


def run(clip):
    """A stand-in for an export, which reads its logits from the first hand point and averages them over the frames."""
    frames = np.float32([len(clip)])
    return {"outputs": clip[:, 468, :2].mean(0), "hand_seen": np.ones(1), "hand_frames": frames}


def clip_of(margins):
    """Each frame favours "a" by its margin."""
    clip = np.ones((len(margins), 543, 3), np.float32)
    clip[:, 468, 0] += margins
    return clip


@pytest.mark.parametrize(
    ("margins", "doubts"),
    [
        pytest.param([3], {3: None}, id="photographs"),
        pytest.param([3] * 10, {3: None, 1: None}, id="held shapes"),
        pytest.param([-1, -1, 4, 4, 4, 4, 4, 4, -1, -1], {4: None, -1: "too few frames"}, id="shapes with a way in"),
        pytest.param([-9, -9, 5, 5, 5, 5, 5, 5, 5, 5], {5: "too few frames", -9: "too few frames"}, id="moving signs"),
    ],
)
def test_one_frame_is_answered_only_where_it_tells_the_sign(margins, doubts):
    calibration = TASK.refine_calibration(Calibration(1, 0.6), run, [(clip_of(margins), "a")] * 4)
    assert {margin: TASK.from_outputs(run(clip_of([margin])), calibration).doubt for margin in doubts} == doubts
    assert TASK.from_outputs(run(clip_of([1] * 4)), calibration).doubt is None
