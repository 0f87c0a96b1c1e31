"""The `--import` flag: the only way in which a command runs a user's code. Recipe files and runs never name any."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from slr_tf.core.command import Parser
from slr_tf.core.errors import InputError, blaming


def add_import_argument(parser: Parser) -> None:
    """Add the flag. The command then calls `import_user_code(arguments.imports)` before it does anything else."""
    purpose = "first run this code, which registers your own recipes and layers (may be repeated)"
    parser.add_argument("--import", dest="imports", action="append", default=[], metavar="MODULE|FILE.py", help=purpose)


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
