"""The JavaScript runtimes and the tracker's model that a site needs: at their publishers, or as copies in the site."""

import json
import shutil
import zipfile
from pathlib import Path

from slr_tf.core.errors import InputError, blaming
from slr_tf.tasks.metadata import ZIP_DAMAGE

# For each npm package, its version and the files that the site loads.
PACKAGES = {
    "@litertjs/core": ("2.5.3", ("dist/index.js", "wasm/litert_wasm_internal.*", "wasm/litert_wasm_compat_internal.*")),
    "@litertjs/wasm-utils": ("2.5.3", ("dist/index.js",)),
    "@mediapipe/tasks-vision": ("1.2.3", ("vision_bundle.js", "wasm/vision_wasm_internal.*")),
}
NPM_INSTALL = ("npm", "install", *(f"{name}@{version}" for name, (version, _) in PACKAGES.items()))
_PUBLISHED_PACKAGES = "https://cdn.jsdelivr.net/npm"
_PUBLISHED_TRACKER = (
    "https://storage.googleapis.com/mediapipe-models/holistic_landmarker/holistic_landmarker/float16/1/"
    "holistic_landmarker.task"
)
_COPIES = "runtimes"
_HOLISTIC_PARTS = {"pose_landmarks_detector.tflite", "hand_landmarks_detector.tflite"}


def place_packages(site: Path, node_modules: Path | None) -> dict[str, str]:
    """Each package's address, in full or from the site's root. With `node_modules`, they are copied from there."""
    if node_modules is None:
        return {name: f"{_PUBLISHED_PACKAGES}/{name}@{version}/" for name, (version, _) in PACKAGES.items()}
    for name, (version, patterns) in PACKAGES.items():
        folder = node_modules / name
        found = [list(folder.glob(pattern)) for pattern in patterns]
        if not all(found) or _version(folder) != version:
            raise InputError(
                f"{node_modules}: it lacks {name} {version}; name the node_modules of `{' '.join(NPM_INSTALL)}`"
            )
        for file in (file for files in found for file in files):
            _copy(file, site / _COPIES / file.relative_to(node_modules))
    return {name: f"./{_COPIES}/{name}/" for name in PACKAGES}


def place_tracker(site: Path, bundle: Path | None) -> str:
    """The address of the tracker's model. A `bundle` is copied into the site."""
    if bundle is None:
        return _PUBLISHED_TRACKER
    with blaming(f"{bundle}: not a HolisticLandmarker's .task file", *ZIP_DAMAGE), zipfile.ZipFile(bundle) as archive:
        if missing := _HOLISTIC_PARTS.difference(archive.namelist()):
            raise InputError(f"it lacks {min(missing)}")
    _copy(bundle, site / (address := f"./{_COPIES}/holistic_landmarker.task"))
    return address


def _version(package: Path) -> str:
    with blaming(path := package / "package.json", ValueError, KeyError):
        return json.loads(path.read_bytes())["version"]


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
