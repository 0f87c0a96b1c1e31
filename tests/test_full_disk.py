import resource
import shutil
from contextlib import contextmanager

import pytest

from slr_tf.__main__ import main
from tests.support import QUICK, set_arguments


@contextmanager
def room_for(size):
    """Writes past this size fail, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("command", ["build_records", "train", "convert"])
def test_earlier_output_stays_whole_and_nothing_is_left(
    command, sign_data, signs, run_of, sign_model, tmp_path, capsys
):
    run, out = run_of("bert").path, tmp_path / "out"
    earlier, arguments = {
        "build_records": (signs.path, [sign_data]),
        "train": (run, [signs.path, "--overwrite", *set_arguments("bert", **QUICK)]),
        "convert": (sign_model, [run, "--precision", "float32"]),
    }[command]
    (shutil.copy if command == "convert" else shutil.copytree)(earlier, out)

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before = contents()
    with room_for(100_000):
        assert main([command, *map(str, arguments), "--out", str(out)]) == 1
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith(f"error: {out}")
    assert "File too large" in last
    assert contents() == before
