"""Utterances as WebVTT subtitles, an ELAN tier or JSON."""

import html
import json
import mimetypes
import os
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.files import check_replaceable, write_text
from slr_tf.runtime.utterance import Utterance

SUFFIXES = (".vtt", ".eaf", ".json")
# People correct transcripts, so one is replaced only while this mark holds the checksum of the rest.
_MARK, _BLANK_MARK = re.compile(r"slr_tf [0-9a-f]{8}"), "slr_tf 00000000"
# XML cannot hold these, and a line break would end a cue.
_UNWRITABLE = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


def write_transcript(utterances: Iterable[Utterance], path: Path, tier: str, video: Path | None = None) -> None:
    """The file is checked before the first utterance is asked for, and appears once the last has come.

    Args:
        utterances: In the order of their times.
        path: A .vtt, .eaf or .json file.
        tier: The name of an .eaf file's tier.
        video: The video that an .eaf file links to.
    """
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(f"{path}: its name ends in none of {' '.join(SUFFIXES)}")
    check_replaceable(path, _is_as_written)
    if suffix == ".json":
        text = json.dumps([each.to_json() for each in utterances], indent=1) + "\n"
    else:
        text = _webvtt(utterances) if suffix == ".vtt" else _elan(utterances, tier, video, path.parent)
        text = _signed(text)
    with blaming(path):
        write_text(path, text)


def _webvtt(utterances: Iterable[Utterance]) -> str:
    def clock(milliseconds: int) -> str:
        minutes, rest = divmod(milliseconds, 60_000)
        return f"{minutes // 60:02d}:{minutes % 60:02d}:{rest / 1000:06.3f}"

    cues = (
        f"\n{clock(start)} --> {clock(end)}\n{html.escape(text, quote=False)}\n"
        for start, end, text in map(_annotation, utterances)
    )
    return f"WEBVTT\n\nNOTE {_BLANK_MARK}\n" + "".join(cues)


def _elan(utterances: Iterable[Utterance], tier: str, video: Path | None, folder: Path) -> str:
    from pympi import Elan  # not part of an install for prediction alone

    if not tier.strip() or _UNWRITABLE.search(tier):
        raise InputError(f"{tier!r} cannot be the name of a tier")
    document = Elan.Eaf(author=_BLANK_MARK)
    document.remove_tier("default")
    document.add_tier(tier)
    if video:
        relative = _UNWRITABLE.sub("\ufffd", Path(os.path.relpath(video, folder)).as_posix())
        document.add_linked_file(video.absolute().as_uri(), relative, mimetypes.guess_type(video)[0] or "video/*")
    for each in utterances:
        document.add_annotation(tier, *_annotation(each))
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + Elan.to_string(document)


def _annotation(utterance: Utterance) -> tuple[int, int, str]:
    """The start and the end in milliseconds, and the text. A doubted answer ends in a question mark."""
    start = max(round(1000 * utterance.start), 0)
    text = _UNWRITABLE.sub("\ufffd", utterance.answer.strip()) + "?" * bool(utterance.prediction.doubt)
    return start, max(round(1000 * utterance.end), start + 1), text


def _signed(text: str) -> str:
    checksum = zlib.crc32(_MARK.sub(_BLANK_MARK, text, 1).encode())
    return _MARK.sub(f"slr_tf {checksum:08x}", text, 1)


def _is_as_written(path: Path) -> bool:
    with suppress(ValueError, TypeError):
        text = path.read_bytes().decode()
        if path.suffix.lower() != ".json":
            return bool(_MARK.search(text)) and _signed(text) == text
        rows = json.loads(text)
        return isinstance(rows, list) and all({"start", "end", "confidence"} <= set(row) for row in rows)
    return False
