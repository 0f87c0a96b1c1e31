"""The package in other environments. These tests download from the package index."""

import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from slr_tf import Recognizer
from tests.support import QUICK, ROOT, python, set_arguments

# The legacy API's own objects, against which the stand-ins of tests/readers were written.
LEGACY_RESULTS = """
import cv2, mediapipe as mp, numpy as np, slr_tf, sys
video = cv2.VideoCapture(sys.argv[1])
images = [cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2RGB) for _ in range(30)][20:]
results = list(map(mp.solutions.holistic.Holistic().process, images))
whole, hands = map(slr_tf.read_landmarks, (results, list(map(mp.solutions.hands.Hands().process, images))))
assert np.nanmedian(np.abs(whole - hands)[..., :2]) < 0.02
stream = slr_tf.Stream(slr_tf.Recognizer(sys.argv[2]), doubtful=True)
print(*filter(None, map(stream.feed, results)), stream.flush().answer)
"""


@pytest.fixture(scope="module")
def wheel(once):
    def build(folder):
        source = folder / "source"
        shutil.copytree(ROOT / "slr_tf", source / "slr_tf")
        for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(ROOT / name, source)
        python("-m", "uv", "build", "--out-dir", folder, source)

    return next(once("wheel", build).glob("*.whl"))


def environment(folder, *installs):
    python("-m", "uv", "venv", "--python", sys.executable, folder)
    for arguments in installs:
        python("-m", "uv", "pip", "install", "--python", folder, *arguments)
    return folder / "bin/python"


def install_lite(folder, packages):
    """As `pip install PACKAGES` would, in a new environment and a copy of the repository."""
    for name in ("slr_tf", "lite"):
        shutil.copytree(ROOT / name, folder / "source" / name)
    return environment(folder / "env", ["--directory", folder / "source", *packages.split()])


def test_the_job_runs_from_a_wheel(wheel, sign_data, tmp_path):
    python("-m", "uv", "pip", "install", "--python", sys.executable, "--no-deps", "--target", tmp_path / "site", wheel)
    commands = [
        ["build_records", str(sign_data)],
        [
            "train",
            "tfrecords/sign_data",
            "--out",
            "run",
            *set_arguments("bert", **QUICK | {"epochs": 10, "learning_rate": 2e-3}),
        ],
        ["convert", "run", "--out", "model.tflite"],
        ["web", "model.tflite", "--out", "page"],
        ["evaluate", "model.tflite", "tfrecords/sign_data", "--json", "--report", "report.html"],
    ]
    script = f"import slr_tf.__main__ as cli; print(cli.__file__); assert not any(map(cli.main, {commands}))"
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    first, *_, last = python("-c", script, **options).stdout.splitlines()
    assert first.startswith(str(tmp_path / "site"))
    assert json.loads(last)["top1"] > 0.5
    assert all((tmp_path / name).exists() for name in ("report.html", "page/slr_tf/index.d.ts", "page/page/icon.svg"))
    assert "usage: slr-tf convert" in subprocess.check_output(
        [tmp_path / "site/bin/slr-tf", "convert", "--help"], text=True, **options
    )


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="MediaPipe 0.10.21 has no wheel for this Python")
def test_prediction_beside_the_legacy_api_of_mediapipe(sign_model, shared, tmp_path):
    (packages,) = re.findall(r"`pip install (\./lite mediapipe==.*?)`", (ROOT / "docs/deploying.md").read_text())
    executable = install_lite(tmp_path, packages)
    video = shared / "data/pose-files/test_video.mp4"
    assert "synthetic_" in python("-c", LEGACY_RESULTS, video, sign_model, executable=executable, cwd=tmp_path).stdout


@pytest.mark.skipif(
    sys.version_info >= (3, 12) or sys.platform != "linux", reason="tflite-runtime 2.14 has no wheel here"
)
def test_submissions_run_on_the_competitions_runtime(sign_model, glosser_model, signs, phrase_model, phrases, tmp_path):
    executable = environment(tmp_path / "env", ["tflite-runtime==2.14.0", "numpy<2"])
    script = """
import sys, zipfile, numpy as np
from tflite_runtime.interpreter import Interpreter
run = Interpreter(model_content=zipfile.ZipFile(sys.argv[1]).read("model.tflite")).get_signature_runner("serving_default")
np.savez("outputs", *(run(inputs=clip)["outputs"] for clip in np.load("inputs.npz").values()))
"""  # noqa: E501
    for model, records in ((sign_model, signs), (glosser_model, signs), (phrase_model, phrases)):
        recognizer, clips = Recognizer(model), list(records.read(records.select("train").head(4)))
        clips.insert(2, clips[0][:0])
        np.savez(tmp_path / "inputs", *map(records.task.to_inputs, clips))
        python("-c", script, model.with_suffix(".zip"), executable=executable, cwd=tmp_path)
        for clip, outputs in zip(clips, np.load(tmp_path / "outputs.npz").values(), strict=True):
            assert str(
                records.task.from_outputs({"outputs": outputs, "logits": np.zeros((1, 1)), "hand_seen": True})
            ) == str(recognizer.predict(clip))
