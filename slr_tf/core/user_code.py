"""The `--import` flag: the only way in which a command runs a user's code. Recipe files and runs never name any."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from slr_tf.core.errors import InputError, blaming


def import_user_code(names: Sequence[str]) -> None:
    """Import modules and Python files. A file can import those beside it. A bug in one keeps its traceback."""
    for name in names:
        with blaming(name, ModuleNotFoundError):
            import_module(_make_importable(Path(name).resolve(strict=True)) if name.endswith(".py") else name)


def _make_importable(file: Path) -> str:
    # At the end, so that no file in the user's folder hides an installed package.
    sys.path.append(str(file.parent))
    spec = None if "." in file.stem else find_spec(file.stem)
    if not spec or Path(spec.origin or "").resolve() != file:
        raise InputError("its name has a dot in it, or is that of another Python module; rename it")
    return file.stem
