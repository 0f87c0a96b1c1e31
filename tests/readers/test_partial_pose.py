import numpy as np
import pytest

from slr_tf import read_landmarks
from slr_tf.datasets.synthetic import sample_clips


@pytest.mark.parametrize(
    "missing",
    [np.r_[:468, 489:500], np.r_[:468, 489:502], np.r_[:468, 502:522]],
    ids=["head", "head and shoulders", "arms"],
)
def test_a_clip_in_the_usual_order_is_read_whatever_part_of_the_pose_it_lacks(missing):
    for clip in sample_clips(10):
        clip[:, missing] = np.nan
        np.testing.assert_array_equal(read_landmarks(clip), clip)
