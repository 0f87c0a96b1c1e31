import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from slr_tf import InputError, read_landmarks
from slr_tf.core.landmarks import LEFT_HAND, NOSE, RIGHT_HAND, SHOULDERS, WRISTS


def test_each_way_of_saving_133_points_gives_the_same_clip(tmp_path):
    fractions, scores = np.random.default_rng(0).uniform(0.1, 0.9, (3, 133, 2)), np.full((3, 133), 0.9)
    scores[1, 91:112], scores[2, 0], scores[0, 120] = 0.1, 0.1, 0.1
    pixels = fractions * (640, 480)
    np.save(tmp_path / "a.npy", np.dstack([pixels, scores]))
    np.savez(tmp_path / "b.npz", keypoints=np.stack([pixels / 2, pixels], 1), scores=np.stack([scores / 2, scores], 1))
    people = [
        {"keypoints": xy.tolist(), "keypoint_scores": each.tolist()} for xy, each in zip(pixels, scores, strict=True)
    ]
    (tmp_path / "c.json").write_text(json.dumps([{"frame_id": at, "instances": [people[at]]} for at in range(3)]))

    # COCO's nose, shoulders and wrists, left before right, and then its hands.
    expected = fractions[:, np.r_[0, 5, 6, 9, 10, 91:133]]
    expected[1, 5:26] = expected[2, 0] = np.nan
    for name in ("a.npy", "b.npz", "c.json"):
        clip = read_landmarks(tmp_path / name, image_size=(640, 480))
        assert_allclose(clip[:, [NOSE, *SHOULDERS, *WRISTS, *LEFT_HAND, *RIGHT_HAND], :2], expected, atol=1e-6)
        assert not np.nansum(np.abs(clip[..., 2]))
        with pytest.raises(InputError, match="--image-size"):
            read_landmarks(tmp_path / name)


def test_openpose_arrays_are_refused_by_name():
    with pytest.raises(InputError, match="OpenPose"):
        read_landmarks(np.ones((2, 137, 3)))
