"""The documented install for prediction alone, with current MediaPipe and its real results."""

import re
import sys

import av
import numpy as np
import pytest

import slr_tf
from slr_tf.core.landmarks import HANDS, POSE
from tests.support import ROOT, python, python_examples
from tests.test_installs import install_lite
from tests.test_videos import write_video
from tests.web.support import sign

AFTER_THE_EXAMPLE = """
import importlib.util, json, numpy as np
assert not importlib.util.find_spec("tensorflow")
video = cv2.VideoCapture("video.mp4")
video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
images = [mp.Image(mp.ImageFormat.SRGB, cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2RGB)) for _ in range(14)]
images = [mp.Image(mp.ImageFormat.SRGB, np.zeros((480, 360, 3), np.uint8)), *images[9:]]

def results(kind, name):
    options = getattr(vision, kind + "Options")(mp.tasks.BaseOptions(name + "_landmarker.task"))
    with getattr(vision, kind).create_from_options(options) as landmarker:
        return list(map(landmarker.detect, images))

whole, hands, poses = (results(name.title() + "Landmarker", name) for name in ("holistic", "hand", "pose"))
np.savez("clips", *map(slr_tf.read_landmarks, (whole, hands, list(zip(hands, poses)))))
"""


@pytest.fixture(scope="module")
def lite(once):
    (packages,) = re.findall(r"^pip install (\./lite.*)$", (ROOT / "docs/deploying.md").read_text(), re.MULTILINE)
    return once("lite", lambda folder: install_lite(folder, packages)) / "env/bin/python"


def offline(executable, *arguments, cwd):
    """MediaPipe reports its use to Google, so it runs where there is no network."""
    return python("--map-root-user", "--net", executable, "-I", *arguments, executable="unshare", cwd=cwd).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="it takes the network away with unshare")
def test_the_manuals_stream_and_read_landmarks_take_real_results(lite, bundles, video, tmp_path):
    with av.open(video) as container:
        images = [frame.to_ndarray(format="rgb24", width=360, height=480) for frame in container.decode(video=0)][10:50]
    write_video(tmp_path / "video.mp4", list(map(np.rot90, images)), rotation=-90)
    for bundle in bundles.iterdir():
        (tmp_path / bundle.name).symlink_to(bundle)
    # Taught from the tracker that `extract` uses.
    np.save(tmp_path / "claw.npy", legacy := slr_tf.read_landmarks(tmp_path / "video.mp4"))
    np.save(tmp_path / "other.npy", sign("other"))
    (tmp_path / "index.csv").write_text("path,sign\nother.npy,other\nclaw.npy,claw\n")
    slr_tf.teach(tmp_path / "index.csv", tmp_path / "model.tflite")

    (example,) = (each for each in python_examples(ROOT / "docs/streaming.md") if "import mediapipe" in each)
    ((answer, start, end, _),) = map(
        str.split, offline(lite, "-c", example + AFTER_THE_EXAMPLE, cwd=tmp_path).splitlines()
    )
    assert answer == "claw"
    assert 0 < float(start) < 0.5 < float(end) < 40 / 30

    whole, hands, paired = np.load(tmp_path / "clips.npz").values()
    assert np.isnan([whole[0], hands[0], paired[0]]).all()
    for clip, points in ((whole, HANDS), (whole, POSE[:17]), (hands, HANDS), (paired, HANDS), (paired, POSE[:17])):
        assert np.nanmedian(np.abs(clip[1:] - legacy[9:14])[:, points, :2]) < 0.02
    assert "claw" in offline(lite, "-m", "slr_tf", "predict", "model.tflite", "claw.npy", cwd=tmp_path)
