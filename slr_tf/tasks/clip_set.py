"""A set of clips that can be recognised, but not read back."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Another clip is taken for a member once in this many. Gaps average this size, so they always fit 32 bits.
_KEYS_PER_CLIP = 2**24


@dataclass(frozen=True)
class ClipSet:
    """Four bytes for each clip, in one part for each time that clips were added.

    A clip's key is a remainder of its fingerprint, and a part holds the gaps between its sorted keys.
    """

    parts: tuple[bytes, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, fingerprints: Collection[int]) -> "ClipSet":
        return cls().adding(fingerprints)

    def adding(self, fingerprints: Collection[int]) -> "ClipSet":
        given = np.array(list(fingerprints), np.int64)
        if not len(new := given[~self.contains(given)]):
            return self
        keys = np.sort(new % (len(new) * _KEYS_PER_CLIP))
        return ClipSet((*self.parts, np.diff(keys, prepend=0).astype("<u4").tobytes()))

    def __len__(self) -> int:
        return sum(map(len, self.parts)) // 4

    def contains(self, fingerprints: ArrayLike) -> NDArray[np.bool_]:
        asked = np.asarray(fingerprints, np.int64)
        found = np.zeros(asked.shape, bool)
        for gaps in self.parts:
            keys = np.frombuffer(gaps, "<u4").cumsum(dtype=np.int64)
            found |= np.isin(asked % (len(keys) * _KEYS_PER_CLIP), keys)
        return found
