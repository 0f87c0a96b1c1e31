import numpy as np

from slr_tf.core.landmarks import FINGER_CHAINS, LEFT_HAND, RIGHT_HAND
from slr_tf.datasets.synthetic.body import hand
from slr_tf.datasets.synthetic.signer import Signer


def test_bones_keep_their_length_in_every_posture():
    rng = np.random.default_rng(0)
    points = hand(rng.random((50, 5)), *rng.random((3, 50)))
    lengths = np.linalg.norm(np.diff(points[:, FINGER_CHAINS], axis=2), axis=-1)
    assert lengths.min() > 0
    np.testing.assert_allclose(lengths, np.broadcast_to(lengths[0], lengths.shape))


def test_signers_differ_in_pace_and_hand_and_lose_frames():
    rng = np.random.default_rng(0)
    clips = [Signer.number(number).spell("abcabcab", rng) for number in range(10)]
    seen = np.array([np.isfinite(clip[:, [LEFT_HAND[0], RIGHT_HAND[0]], 0]).mean(0) for clip in clips])
    assert set(seen.argmax(1)) == {0, 1}
    assert 0.7 < seen.max(1).mean() < 1
    assert len({len(clip) for clip in clips}) > 5
