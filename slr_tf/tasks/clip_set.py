"""A set of clips that can be recognised, but not read back."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Another clip is taken for a member once in this many. Gaps average this size, so they always fit 32 bits.
_KEYS_PER_CLIP = 2**24


@dataclass(frozen=True)
class ClipSet:
    """Four bytes for each clip. Its key is the remainder of its fingerprint; `gaps` lie between the sorted keys."""

    gaps: bytes = field(repr=False)

    @classmethod
    def of(cls, fingerprints: Collection[int]) -> "ClipSet":
        keys = np.sort(np.array(list(fingerprints), np.int64) % (len(fingerprints) * _KEYS_PER_CLIP))
        return cls(np.diff(keys, prepend=0).astype("<u4").tobytes())

    def __len__(self) -> int:
        return len(self.gaps) // 4

    def contains(self, fingerprints: ArrayLike) -> NDArray[np.bool_]:
        keys = np.frombuffer(self.gaps, "<u4").cumsum(dtype=np.int64)
        return np.isin(np.asarray(fingerprints, np.int64) % (max(len(self), 1) * _KEYS_PER_CLIP), keys)
