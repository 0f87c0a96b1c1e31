"""Chromium on a site that is served from this computer. The benchmark and the tests share it."""

import shutil
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright

from slr_tf.core.errors import SetupError
from slr_tf.core.landmarks import Clip
from slr_tf.web.runtimes import NPM_INSTALL
from slr_tf.web.serving import local_server

# No name resolves, so nothing leaves the computer. MediaPipe needs WebGL, which a server has only in software.
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-gpu-compositing",
)
# For `page.evaluate`: defines `framesAt`, which reads what `save_frames` wrote.
FRAMES_AT = """() => {
  window.framesAt = async (address) => {
    const values = new Float32Array(await (await fetch(address)).arrayBuffer());
    return Array.from({ length: values.length / 1629 }, (_, at) => values.subarray(1629 * at, 1629 * (at + 1)));
  };
}"""


def save_frames(clip: Clip, path: Path) -> str:
    np.asarray(clip, "<f4").tofile(path)
    return path.name


def install_packages(folder: Path, *others: str) -> Path:
    """The node_modules folder for `slr-tf web --packages`."""
    folder.mkdir()
    options = ("--prefix", str(folder), "--ignore-scripts", "--no-audit", "--no-fund")
    subprocess.run([*NPM_INSTALL, *others, *options], check=True, capture_output=True)
    return folder / "node_modules"


@contextmanager
def chromium(flags: Sequence[str] = ()) -> Iterator[Browser]:
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        raise SetupError("there is no chromium on the PATH; install it with your system's package manager")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*_FLAGS, *flags])


@contextmanager
def serving(site: Path) -> Iterator[str]:
    """Yields the site's address."""
    with local_server(site, 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
