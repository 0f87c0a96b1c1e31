"""Keeping a build's shards on disk for as long as any process reads them."""

import weakref
from contextlib import suppress
from pathlib import Path

import portalocker

from slr_tf.records.manifest import CLIP_TABLE_NAME

_FOLDERS, _SHARDS = "shards-" + "[0-9a-f]" * 8, "*-" + "[0-9]" * 5 + ".tfrecord"


class Hold:
    """A shared lock on a build's table of clips, until this object or its process ends.

    It writes nothing, so records may be read-only; filelock's shared locks need a file to write to.
    """

    def __init__(self, table: str) -> None:
        # Records at a remote path, or on a file system with no locks, are read without one.
        with suppress(OSError, portalocker.LockException):
            file = open(table, "rb")  # noqa: SIM115
            weakref.finalize(self, file.close)
            portalocker.lock(file, portalocker.LockFlags.SHARED)


def remove_unread_shards(root: Path, keep: Path) -> None:
    """Remove the earlier builds that nobody holds, and nothing that a user has put beside their shards."""
    for folder in set(root.glob(_FOLDERS)) - {keep}:
        with suppress(OSError, portalocker.LockException):
            with open(folder / CLIP_TABLE_NAME, "ab") as table:
                portalocker.lock(table, portalocker.LockFlags.EXCLUSIVE | portalocker.LockFlags.NON_BLOCKING)
                for shard in folder.glob(_SHARDS):
                    shard.unlink()
            (folder / CLIP_TABLE_NAME).unlink()
            folder.rmdir()
