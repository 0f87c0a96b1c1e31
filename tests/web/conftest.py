"""These tests download the JavaScript runtimes with npm, and need Chromium on the PATH."""

import pytest
from benchmarks.chromium import install_packages

from slr_tf.tracking.tracker import WORKER
from tests.support import python


@pytest.fixture(scope="session")
def node_modules(once):
    return once("npm", lambda folder: install_packages(folder, "typescript@7.1.2")) / "node_modules"


@pytest.fixture(scope="session")
def tracker_python():
    """The environment that the tracker installs, with MediaPipe 0.10.21."""
    python("-m", "uv", "sync", "--script", WORKER)
    return python("-m", "uv", "python", "find", "--script", WORKER).stdout.strip()


@pytest.fixture(scope="session")
def bundles(once, shared, tracker_python):
    """Models for MediaPipe's Tasks API, made from those in that wheel."""
    script = shared / "tools/make_task_bundles.py"
    return once("bundles", lambda folder: python(script, folder, executable=tracker_python))


@pytest.fixture(scope="session")
def video(shared):
    """One real sign: the hand comes up in frame 14 of 58, and is gone by frame 46."""
    return shared / "data/pose-files/test_video.mp4"
