import os

import numpy as np

from slr_tf.tracking import cache
from tests.support import random_clip


def test_the_cache_is_bounded_private_and_survives_damage(tmp_path, monkeypatch):
    clip, folder = random_clip(0, 2), tmp_path / "cache/tracked"
    monkeypatch.setenv(cache.SETTING, str(folder.parent))
    monkeypatch.setattr(cache, "MAX_BYTES", 2.5 * clip.nbytes)
    monkeypatch.setattr(cache, "_WRITES_BETWEEN_TRIMS", 1)
    (video := tmp_path / "video.mp4").write_text("one")
    kept = cache.TrackedClips([video], False)
    for last in (1, 2):
        kept.put((1, last), clip)
    for file in folder.iterdir():
        os.utime(file, (0, 0))
    (folder / "mine.npy").write_text("mine")
    np.testing.assert_array_equal(kept.get((1, 1)), clip)
    kept.put((1, 3), clip)
    assert [kept.get((1, last)) is None for last in (1, 2, 3)] == [False, True, False]
    assert (folder / "mine.npy").exists()
    assert os.name != "posix" or folder.stat().st_mode & 0o77 == 0

    assert cache.TrackedClips([video], True).get((1, 1)) is None
    video.write_text("two")
    assert cache.TrackedClips([video], False).get((1, 1)) is None
    for file in folder.iterdir():
        file.write_bytes(file.read_bytes()[:200])
    assert kept.get((1, 1)) is None
