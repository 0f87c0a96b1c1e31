import subprocess
import sys

import pytest

from slr_tf.core.errors import InputError
from slr_tf.core.files import exclusive
from tests.support import ROOT

HOLD = """
import pathlib, sys
from slr_tf.core.files import exclusive
assert "filelock" not in sys.modules
with exclusive(pathlib.Path(sys.argv[1])):
    print("held", flush=True)
    input()
"""


def test_a_folder_has_one_writer_at_a_time(tmp_path):
    with exclusive(tmp_path / "new"), pytest.raises(InputError, match="new: another slr-tf command is writing"):
        exclusive(tmp_path / "new").__enter__()
    with exclusive(tmp_path / "new"), exclusive(tmp_path / "other"):
        assert (tmp_path / "other").is_dir()


def test_a_kill_releases_the_folder(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD, tmp_path], cwd=ROOT, text=True, **pipes) as holder:
        assert holder.stdout.readline() == "held\n"
        with pytest.raises(InputError, match="another slr-tf command is writing"), exclusive(tmp_path):
            pass
        holder.kill()
    with exclusive(tmp_path):
        pass
