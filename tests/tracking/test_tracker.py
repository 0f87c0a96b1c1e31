"""The tracker's script, short of running MediaPipe."""

import re
import runpy
import sys
import tomllib
from unittest.mock import MagicMock

import numpy as np
import pytest
from packaging.requirements import Requirement

from slr_tf.tracking.tracker import WORKER
from tests.test_videos import write_video


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_all_eight_orientations_are_shown_as_players_show_them(tmp_path, monkeypatch, turns, mirrored):
    for module in ("cv2", "mediapipe.python.solutions.holistic", "mediapipe.python.solutions.hands"):
        monkeypatch.setitem(sys.modules, module, MagicMock())
    stored = np.random.default_rng(0).integers(256, size=(32, 48, 3), dtype=np.uint8)
    write_video(tmp_path / "video.mp4", [stored], 90 * turns, mirrored)
    ((_, picture),) = runpy.run_path(WORKER)["_video"](tmp_path / "video.mp4", MagicMock())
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
