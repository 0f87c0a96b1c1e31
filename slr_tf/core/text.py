"""One spelling for names and labels that look the same."""

import re
import unicodedata
from collections.abc import Callable, Iterable

_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\u2060\ufeff"))
# As East Asian keyboards type Latin letters and digits.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F) if chr(code).isalnum()}


def plain(text: str) -> str:
    """The text in Unicode's NFC, with ordinary spaces and no invisible marks."""
    return unicodedata.normalize("NFC", re.sub(r"\s", " ", text.translate(_INVISIBLE)))


def as_name(text: str) -> str:
    """A sign's or a signer's name: `plain`, with letters of the usual width and single spaces between its words."""
    return " ".join(plain(text.translate(_FULL_WIDTH)).split())


def loosely(name: str) -> str:
    """The same for names that differ only by case or by a full stop at the end, as typing makes them."""
    return name.casefold().rstrip(".")


def find_twins(names: Iterable[str], key: Callable[[str], str]) -> tuple[str, str] | None:
    """The first two names that have the same key, if there are any."""
    first: dict[str, str] = {}
    for name in names:
        if (earlier := first.setdefault(key(name), name)) != name:
            return earlier, name
    return None
