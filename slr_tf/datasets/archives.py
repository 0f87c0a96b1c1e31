"""A data set in a zip file, such as the takes that the web page downloads."""

import atexit
import shutil
import tempfile
import zipfile
from pathlib import Path

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.files import PathLike
from slr_tf.readers.checks import DAMAGE

_MAX_BYTES, _MAX_FILES = 2**31, 100_000


def unpacked(data: PathLike) -> PathLike:
    """For a .zip file, a folder of its contents that lasts as long as the process. Anything else is returned as is."""
    path = Path(data)
    if path.suffix.lower() != ".zip" or not path.is_file():
        return data
    with blaming(data), blaming("it cannot be unpacked", *DAMAGE), zipfile.ZipFile(path) as archive:
        entries = [entry for entry in archive.infolist() if not entry.filename.startswith("__MACOSX/")]
        if len(entries) > _MAX_FILES or sum(entry.file_size for entry in entries) > _MAX_BYTES:
            raise InputError(f"it holds more than 2 GiB or {_MAX_FILES:,} files; unzip it, and name the folder")
        scratch = tempfile.mkdtemp(prefix="slr_tf-")
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
        (folder := Path(scratch, path.name)).mkdir()
        archive.extractall(folder, entries)
    # Zipping a folder puts that folder at the top.
    top = list(folder.iterdir())
    return top[0] if len(top) == 1 and top[0].is_dir() else folder
