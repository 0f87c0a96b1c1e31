import json
import re
import signal
import subprocess
import sys
import urllib.request
import zipfile

import pytest

from slr_tf import InputError
from slr_tf.__main__ import main
from slr_tf.datasets.archives import unpacked
from slr_tf.web.site import write_site
from tests.support import ROOT

RELEASED = ROOT / "tests/released/0.1.0/exports"


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_site_replaces_only_what_slr_tf_wrote(tmp_path, node_modules):
    site = tmp_path / "site"
    write_site(RELEASED / "glosser.tflite", site, packages=node_modules)
    (site / "CNAME").write_text("mine")
    write_site(RELEASED / "speller.tflite", site)
    write_site(RELEASED / "speller.tflite", tmp_path / "fresh")
    assert files(site) == files(tmp_path / "fresh") | {"CNAME": b"mine"}

    (site / "slr_tf_site.json").unlink()
    before = files(site)
    with pytest.raises(InputError, match=r"its index\.html was not written by slr_tf"):
        write_site(None, site)
    assert files(site) == before


def test_by_default_the_runtimes_are_pinned_and_nothing_else_is_allowed(tmp_path):
    write_site(RELEASED / "glosser.tflite", tmp_path)
    addresses = json.loads((tmp_path / "slr_tf/constants.js").read_text().partition("addresses = ")[2].rstrip(";\n"))
    allowed = re.findall(r"connect-src 'self' (.*?);", (tmp_path / "index.html").read_text())
    assert allowed == [" ".join(addresses.values())]
    assert all(re.search(r"@\d+\.\d+\.\d+/$|/1/\w+\.task$", address) for address in addresses.values())


def test_every_constant_that_the_scripts_read_is_written(tmp_path):
    write_site(RELEASED / "glosser.tflite", tmp_path)
    written = dict(re.findall(r"export const (\w+) = (.*);", (tmp_path / "slr_tf/constants.js").read_text()))
    scripts = "".join(path.read_text() for path in tmp_path.rglob("*.js"))
    used = re.findall(r"\b([a-z_]+)\.([A-Z][A-Z_]+)\b", scripts)
    for names, group in re.findall(r"const \{ ([A-Z_, ]+) \} = (\w+);", scripts):
        used += [(group, name) for name in names.split(", ")]
    assert len(used) > 40
    assert [(group, name) for group, name in used if group != "gl" and name not in json.loads(written[group])] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([RELEASED / "speller_fixed.tflite"], "export it without, as in `slr-tf convert RUN --out MODEL.tflite`"),
        ([ROOT / "README.md"], "not a .tflite model"),
        (["--packages", ROOT], "it lacks @litertjs/core 2.5.3; name the node_modules of `npm install"),
        (["--tracker", ROOT / "README.md"], "not a HolisticLandmarker's .task file"),
        (["--out", ROOT / "README.md"], "is a file; name a folder"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(arguments, message, tmp_path, capsys):
    assert main(["web", "--out", str(tmp_path / "site"), *map(str, arguments)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not files(tmp_path)


def test_it_serves_without_tensorflow_until_it_is_interrupted(capsys):
    script = "import sys; sys.modules['tensorflow'] = None; import slr_tf.__main__ as cli; sys.exit(cli.main())"
    # A test run that was started in the background ignores SIGINT, and its children inherit that.
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); " + script
    command = [sys.executable, "-c", script, "web", "--serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            (port,) = re.findall(r"localhost:(\d+)", server.stdout.readline())
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                f"http://127.0.0.1:{port}/model.json"
            ) as model:
                assert json.load(model)["labels"] == []
            assert main(["web", "--serve", "--port", port]) == 1
            assert f"cannot serve on port {port}" in capsys.readouterr().err
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 130


def test_a_zip_is_unpacked_inside_its_own_folder_or_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "takes.zip", "w") as archive:
        for name in ("data/index.csv", "../data/a.npy", "__MACOSX/data/._a.npy"):
            archive.writestr(name, "text")
    assert files(unpacked(path)) == {"index.csv": b"text", "a.npy": b"text"}
    monkeypatch.setattr("slr_tf.datasets.archives._MAX_BYTES", 7)
    with pytest.raises(InputError, match="unzip it, and name the folder"):
        unpacked(path)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(InputError, match=r"takes\.zip: it cannot be unpacked"):
        unpacked(path)
