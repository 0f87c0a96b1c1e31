"""Submissions on the runtime that the asl-signs rules name. This test downloads it from the package index."""

import os
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from slr_tf import Recognizer, convert
from tests.support import awkward_clips, python

SCRIPT = """
import sys, zipfile, numpy as np
from tflite_runtime.interpreter import Interpreter
model = zipfile.ZipFile(sys.argv[1]).read("model.tflite")
run = Interpreter(model_content=model).get_signature_runner("serving_default")
np.save("outputs", [run(inputs=clip)["outputs"] for clip in np.load("inputs.npz").values()])
"""


@pytest.fixture(scope="module")
def old_python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runtime") / "env"
    command = ("-m", "uv", "venv", "--no-project", "--no-python-downloads", "--python", ">=3.7,<3.10", folder)
    made = python(*command, check=False, env=os.environ | {"PYENV_VERSION": "3.9"})  # pyenv hides it otherwise
    if made.returncode or sys.platform != "linux":
        pytest.skip("tflite-runtime 2.9.1 needs Linux, and Python 3.7 to 3.9 on the PATH")
    python("-m", "uv", "pip", "install", "--python", folder, "tflite-runtime==2.9.1", "numpy<2")
    return folder / "bin/python"


def test_sign_submissions_run_on_tflite_2_9_1(old_python, sign_model, glosser_model, run_of, signs, tmp_path):
    cnn = convert([run_of("efficientnet")], tmp_path / "cnn.tflite", submission=tmp_path / "cnn.zip").path
    clips = [*signs.read(signs.select("test").head(4)), np.empty((0, 543, 3), np.float32), *awkward_clips()]
    np.savez(tmp_path / "inputs", *clips)
    for model in (sign_model, glosser_model, cnn):
        python("-c", SCRIPT, model.with_suffix(".zip"), executable=old_python, cwd=tmp_path)
        recognizer = Recognizer(model)
        expected = np.array([recognizer.predict(clip).logits for clip in clips])
        # The two runtimes round int8's inputs differently.
        assert_allclose(np.load(tmp_path / "outputs.npy"), expected, atol=0.05 * np.abs(expected).max())
