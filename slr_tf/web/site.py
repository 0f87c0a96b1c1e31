"""Writing the static site: the page, the module, and the model in the form that LiteRT.js runs."""

import base64
import hashlib
import json
import shutil
import zlib
from dataclasses import asdict
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from slr_tf.core.encoder_files import ENCODER_MODEL
from slr_tf.core.errors import InputError, blaming
from slr_tf.core.files import PathLike, staged
from slr_tf.core.landmarks import NUM_POINTS
from slr_tf.readers.checks import MAX_FRAMES
from slr_tf.runtime.recognizer import Recognizer
from slr_tf.web.constants import constants_module
from slr_tf.web.fixed_shapes import with_fixed_shapes
from slr_tf.web.runtimes import place_packages, place_tracker

_HERE = Path(__file__).parent
# Lists what was written, so that the next site replaces only that.
_CONTENTS = "slr_tf_site.json"
# The whole input is copied for each prediction, and a stream of signs makes one for about every frame.
_MOST_FRAMES_OF_A_SIGN = 256


def write_site(
    model: PathLike | None, out: PathLike, *, packages: PathLike | None = None, tracker: PathLike | None = None
) -> None:
    """Write a site that works from any file host.

    Args:
        model: An export. Without one, the site knows no signs until it is taught some.
        out: The folder to write. Of an earlier site there, files that slr_tf did not write are kept.
        packages: A node_modules folder to copy the runtimes from. By default the page loads them from their publishers.
        tracker: The same for the tracker's model, a .task file.
    """
    site = Path(out)
    earlier = _earlier_contents(site)
    description, content = _prepare(model or ENCODER_MODEL)
    with blaming(out), staged(site / _CONTENTS) as listing:
        (draft := listing.with_name("site")).mkdir()
        addresses = place_packages(draft, Path(packages) if packages else None)
        addresses["tracker"] = place_tracker(draft, Path(tracker) if tracker else None)
        shutil.copytree(_HERE / "page", draft / "page", ignore=shutil.ignore_patterns("index.html"))
        shutil.copytree(_HERE / "module", draft / "slr_tf")
        (draft / "slr_tf/constants.js").write_text(constants_module(addresses), encoding="utf-8")
        (draft / "index.html").write_text(_page(addresses), encoding="utf-8")
        (draft / "model.json").write_text(json.dumps(description))
        (draft / description["file"]).write_bytes(content)
        names = sorted(path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file())
        if taken := [name for name in names if name not in earlier and (site / name).exists()]:
            raise InputError(f"its {taken[0]} was not written by slr_tf; remove it or choose another folder")
        # Listed first, so that a kill in between leaves a folder that the next call may replace.
        with staged(site / _CONTENTS) as both:
            both.write_text(json.dumps(sorted({*names, *earlier})))
        for name in names:
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).replace(site / name)
        for name in earlier.difference(names):
            (site / name).unlink(missing_ok=True)
        listing.write_text(json.dumps(names))


def _earlier_contents(site: Path) -> set[str]:
    if site.exists() and not site.is_dir():
        raise InputError(f"{site}: is a file; name a folder")
    if not (path := site / _CONTENTS).exists():
        return set()
    with blaming(path, ValueError, TypeError):
        return {
            name for name in json.loads(path.read_bytes()) if (site / name).resolve().is_relative_to(site.resolve())
        }


def _prepare(model: PathLike) -> tuple[dict[str, Any], bytes]:
    """What the module must know about a model, and the model with fixed shapes."""
    metadata = (recognizer := Recognizer(model)).metadata
    task = metadata.task
    if metadata.frames:
        raise InputError(
            f"{model}: it was exported with --frames {metadata.frames}; "
            "export it without, as in `slr-tf convert RUN --out MODEL.tflite`"
        )
    capacity = MAX_FRAMES if task.per_frame else _MOST_FRAMES_OF_A_SIGN
    content = with_fixed_shapes(Path(model).read_bytes(), capacity, task.per_frame)
    numbered = np.arange(NUM_POINTS, dtype=np.float32).repeat(3).reshape(1, NUM_POINTS, 3)
    description = {
        # Named by its content, so that no cache pairs new labels with an old model.
        "file": f"model-{zlib.crc32(content):08x}.bin",
        "bytes": len(content),
        "labels": task.labels,
        "isSequence": task.per_frame,
        "separator": getattr(task, "separator", ""),
        "blank": _blank(recognizer) if task.per_frame else None,
        "hold": task.stream_hold,
        "capacity": capacity,
        "frameShape": task.input_shape,
        "points": task.to_inputs(numbered).ravel()[::3].astype(int).tolist(),
        "calibration": asdict(metadata.calibration),
        "minSimilarity": metadata.min_similarity,
    }
    return description, content


def _blank(recognizer: Recognizer) -> int:
    """The last class. A network may have more classes than its labels and the blank."""
    return recognizer.predict(np.full((1, NUM_POINTS, 3), np.nan, np.float32)).logits.shape[1] - 1


def _page(addresses: dict[str, str]) -> str:
    imports = {name: f"{address}dist/index.js" for name, address in addresses.items() if "litert" in name}
    import_map = json.dumps({"imports": imports})
    digest = base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode()
    published = " ".join(address for address in addresses.values() if not address.startswith("."))
    template = Template((_HERE / "page/index.html").read_text(encoding="utf-8"))
    return template.substitute(import_map=import_map, import_map_digest=digest, published=published)
