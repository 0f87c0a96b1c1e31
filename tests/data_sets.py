"""Tiny data sets on disk."""

import zlib

import numpy as np

from tests.support import random_clip


def clip_for(name, frames=2):
    return random_clip(zlib.crc32(name.encode()), frames, gaps=0)


def write_files(root, clips, texts=(), frames=2):
    """An array at each of the paths `clips`, and the files `texts`, by name."""
    for name in (*clips, *texts):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
    for name in clips:
        np.save(root / name, clip_for(name, frames))
    for name in texts:
        (root / name).write_text(texts[name], encoding="utf-8")
    return root
