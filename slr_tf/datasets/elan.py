"""ELAN's .eaf files as an index of the signs in one recording."""

import logging
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.options import DataOptions
from slr_tf.readers.checks import check_file_size
from slr_tf.readers.landmark_files import SUFFIXES
from slr_tf.readers.video import VIDEO_SUFFIXES
from slr_tf.tasks import DEFAULT_TASK

logger = logging.getLogger(__name__)


def read_eaf(path: Path, options: DataOptions) -> pd.DataFrame:
    """A row for each annotation of one tier. The tier's participant is the signer."""
    from pympi import Eaf

    check_file_size(path)
    with blaming("it is damaged, or not an ELAN file", Exception):  # pympi raises a plain Exception
        document = Eaf(str(path), suppress_version_warning=True)
        tiers = {name: document.get_annotation_data_for_tier(name) for name in document.get_tier_names()}
        video, origin = _find_video(document, path)
    filled = [name for name, annotations in tiers.items() if annotations]
    if (tier := options.tier or (filled[0] if len(filled) == 1 else None)) not in filled:
        cause = f"it has no annotations in a tier {tier!r}" if tier else "name the tier of the signs with --tier"
        raise InputError(f"{cause}; its tiers with annotations are {', '.join(map(repr, filled)) or 'none'}")
    if not video:
        raise InputError(f"the video that it links is not found; put it beside this file, as {path.stem}.mp4")
    labelled = [annotation[:3] for annotation in tiers[tier] if annotation[2].strip()]
    if untimed := [text for start, end, text in labelled if start is None or end is None]:
        raise InputError(f"the annotation {untimed[0]!r} in the tier {tier!r} has no times; align it in ELAN")
    if empty := len(tiers[tier]) - len(labelled):
        logger.warning("%s: %d annotations have no text, and are left out.", path, empty)
    rows = [(text, *(f"{(time + origin) / 1000:.3f}" for time in times)) for *times, text in sorted(labelled)]
    cells = pd.DataFrame(rows, range(1, len(rows) + 1), [DEFAULT_TASK.column, "start_time", "end_time"])
    return cells.assign(path=video, participant_id=document.get_parameters_for_tier(tier).get("PARTICIPANT") or "")


def _find_video(document: Any, path: Path) -> tuple[str | None, int]:
    """The first linked video's path from the file's folder, and its time in milliseconds at the file's 0."""
    linked = [each for each in document.media_descriptors if each.get("MEDIA_URL", "").lower().endswith(SUFFIXES)]
    media = linked[0] if linked else {}
    urls = [unquote(media.get(key) or "").replace("\\", "/") for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL")]
    relative, absolute = (re.sub(r"^file:(/*(?=\w:)|/*(?=/))?", "", url) for url in urls)
    places = [relative, Path(absolute).name, absolute, *(path.stem + suffix for suffix in VIDEO_SUFFIXES)]
    # A path that starts with two slashes would name another machine.
    found = (place for place in places if not place.startswith("//") and (path.parent / place).is_file())
    return next((Path(place).as_posix() for place in found), None), int(media.get("TIME_ORIGIN") or 0)
