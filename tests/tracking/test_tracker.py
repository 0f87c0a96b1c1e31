"""The tracker's script, short of running MediaPipe."""

import re
import runpy
import sys
import tomllib
from functools import partial
from unittest.mock import MagicMock

import numpy as np
import pytest
from packaging.requirements import Requirement

from slr_tf.readers import video
from slr_tf.tracking.tracker import WORKER
from tests.test_videos import write_video


@pytest.fixture
def worker(monkeypatch):
    for module in ("mediapipe.python.solutions.holistic", "mediapipe.python.solutions.hands"):
        monkeypatch.setitem(sys.modules, module, MagicMock())
    monkeypatch.setitem(sys.modules, "cv2", MagicMock(resize=lambda image, *_, **__: image))
    return runpy.run_path(WORKER)


def tracked_frames(worker, rate, levels, hands):
    """The frames that are tracked, of a video of these grey levels that shows a hand in the frames `hands`."""
    frames = [(at / rate, partial(np.full, (4, 4, 3), level, np.uint8)) for at, level in enumerate(levels)]
    found = list(worker["_sparingly"](frames, lambda time, _: {"left_hand": []} if round(time * rate) in hands else {}))
    assert [time for time, _ in found] == [time for time, _ in frames]
    return [at for at, (_, parts) in enumerate(found) if parts is not None]


@pytest.mark.parametrize(("rate", "step"), [(25, 1), (30, 1), (50, 2), (60, 2), (120, 4)])
def test_a_moving_hand_is_tracked_about_30_times_a_second(worker, rate, step):
    assert tracked_frames(worker, rate, range(0, 250, 13), range(20)) == sorted({*range(0, 20, step), 19})


def test_rest_is_tracked_seldom_and_no_frame_of_a_rising_hand_is_lost(worker):
    assert tracked_frames(worker, 30, [0, 50] * 8, range(10, 16)) == [0, 4, 8, *range(9, 16)]


def test_skipped_frames_are_interpolated(monkeypatch):
    ends = [
        {"left_hand": np.full((21, 3), value), **extra}
        for value, extra in ((0.2, {}), (0.8, {"pose": np.ones((33, 3))}))
    ]
    frames = enumerate([ends[0], None, None, ends[1]])
    monkeypatch.setattr(video, "run_tracker", lambda *_: (frame for frame in frames))
    clip = np.stack([frame for _, frame in video.track(0)])
    np.testing.assert_allclose(clip[:, [468, 489], 0].T, [[0.2, 0.4, 0.6, 0.8], [np.nan, np.nan, 1, 1]], 1e-6)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_all_eight_orientations_are_shown_as_players_show_them(tmp_path, worker, turns, mirrored):
    stored = np.random.default_rng(0).integers(256, size=(32, 48, 3), dtype=np.uint8)
    write_video(tmp_path / "video.mp4", [stored], 90 * turns, mirrored)
    ((_, picture),) = worker["_video"](tmp_path / "video.mp4", MagicMock())
    # FFmpeg wrote the matrix for a turn anticlockwise and then a mirror.
    turned = np.rot90(stored, turns)
    np.testing.assert_array_equal(picture(), np.fliplr(turned) if mirrored else turned)


@pytest.mark.parametrize(
    ("system", "machine", "mediapipe"),
    [("linux", "x86_64", "0.10.21"), ("linux", "aarch64", "0.10.18"), ("darwin", "arm64", "0.10.21")],
)
def test_it_asks_for_versions_that_exist_and_work(system, machine, mediapipe):
    header = re.sub(r"(?m)^# ?", "", WORKER.read_text().split("# ///")[1].removeprefix(" script"))
    platform = {"sys_platform": system, "platform_machine": machine}
    needs = map(Requirement, tomllib.loads(header)["dependencies"])
    versions = {need.name: need.specifier for need in needs if not need.marker or need.marker.evaluate(platform)}
    assert versions["mediapipe"] == f"=={mediapipe}"
    assert "16.1.0" not in versions["av"]  # it has no `index_entries`
