"""Recognising train, val and test in the names of folders, files, sheets and cells."""

import re
from functools import lru_cache

SPLITS = ("train", "val", "test")
_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation", "dev", "development"), "val"),
    **dict.fromkeys(("test", "tests", "testing"), "test"),
}
_FILLER = "(?:set|data|dataset|split|videos?|clips?|files?|landmarks?|keypoints?|samples?)"
_NAME = re.compile(f"{_FILLER}*({'|'.join(_WORDS)}){_FILLER}*")


@lru_cache(4096)
def split_named(name: str) -> str:
    """The split that a whole name stands for, as "Testing" and "test_set" do and "blood test" does not; or ""."""
    match = _NAME.fullmatch(re.sub(r"[\W\d_]", "", name.lower()))
    return _WORDS[match[1]] if match else ""


@lru_cache(4096)
def split_mentioned(name: str) -> str:
    """The one split that a word of a name stands for, as in "asl_test_2024"; or ""."""
    splits = set(map(split_named, _words(name))) - {""}
    return splits.pop() if len(splits) == 1 else ""


def without_split(name: str) -> tuple[str, ...]:
    """What train_v2 and test_v2 have in common."""
    return tuple(word for word in _words(name) if not split_named(word))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
