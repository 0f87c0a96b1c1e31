"""A data set's labels, in the order of its label map."""

import json
import logging
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from slr_tf.core.errors import InputError, blaming
from slr_tf.readers.text import as_name, loosely, plain

logger = logging.getLogger(__name__)

MAX_CLASSES = 20_000
LABEL_MAPS = {"signs": "sign_to_prediction_index_map.json", "phrases": "character_to_prediction_index.json"}


def read_label_map(folder: Path, task: str) -> tuple[str, ...]:
    """The labels in the order of the folder's map. Nothing if it has no map."""
    if not (path := folder / LABEL_MAPS[task]).exists():
        return ()
    with blaming(path, ValueError):
        indices = json.loads(path.read_bytes())
        numbered = isinstance(indices, dict) and all(type(index) is int for index in indices.values())
        if not numbered or sorted(indices.values()) != list(range(len(indices))):
            raise InputError('expected {"label": index, ...} with each index from 0 upwards used once')
        labels = sorted(indices, key=indices.get)
        if task == "phrases" and (long := [label for label in labels if len(label) != 1]):
            raise InputError(f"{long[0]!r} is not a single character")
        if twins := _twins({label: plain(label) if task == "phrases" else as_name(label) for label in labels}):
            raise InputError(f"{twins[0]!a} and {twins[1]!a} are one label, spelled in two ways; remove one")
    return tuple(labels if task == "phrases" else map(as_name, labels))


def list_signs(used: Iterable[str], mapped: tuple[str, ...], folder: Path) -> tuple[str, ...]:
    """The signs of the map, or else those `used`, sorted."""
    signs, path = sorted(set(used)), folder / LABEL_MAPS["signs"]
    unmapped = sorted(set(signs) - set(mapped))
    if mapped and unmapped:
        sign = unmapped[0]
        other = [f", which it spells {each!r}" for each in mapped if loosely(each) == loosely(sign)]
        raise InputError(f"{path}: it lacks {len(unmapped)} of the signs, such as {sign!r}{''.join(other[:1])}")
    if twins := _twins({sign: loosely(sign) for sign in mapped or signs}):
        cause = f"the signs {twins[0]!r} and {twins[1]!r} differ only by case or a full stop"
        if not mapped:
            raise InputError(f"{folder}: {cause}; spell them alike, or list both in {path.name} if they are two signs")
        logger.warning("%s: %s. They are two signs, because this map lists both.", path, cause)
    return _limited(mapped or tuple(signs), folder)


def list_characters(phrases: pd.Series, mapped: tuple[str, ...], folder: Path) -> tuple[str, ...]:
    """The characters of the map, or else those of the phrases, sorted."""
    characters = mapped or tuple(sorted(set("".join(phrases))))
    if twins := _twins({character: character.casefold() for character in characters}):
        logger.warning("%s: capitals and small letters, such as %r and %r, are learned apart.", folder, *twins)
    return _limited(characters, folder)


def spell(phrase: str, mapped: Iterable[str]) -> str:
    """A phrase in plain text, with its accents joined to their letters unless the map has them apart."""
    forms = (joined := plain(phrase), unicodedata.normalize("NFD", joined), phrase)
    return joined if phrase.isascii() else next((form for form in forms if set(form) <= set(mapped)), joined)


def _twins(keys: dict[str, str]) -> tuple[str, str] | None:
    first: dict[str, str] = {}
    return next(((first[key], label) for label, key in keys.items() if first.setdefault(key, label) != label), None)


def _limited(labels: tuple[str, ...], folder: Path) -> tuple[str, ...]:
    if len(labels) > MAX_CLASSES:
        raise InputError(f"{folder}: {len(labels):,} labels are past the limit of {MAX_CLASSES:,}")
    return labels
