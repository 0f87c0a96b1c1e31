"""The errors that users are meant to see."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

_FAULTS_SHOWN = 100


class InputError(ValueError):
    """Bad input. Commands print its message and no traceback."""


class SetupError(InputError):
    """Something is missing from the installation, so no file is to blame and none is worth skipping."""


@contextmanager
def blaming(source: object, *expected: type[BaseException]) -> Iterator[None]:
    """Put `source` in front of an InputError, an OSError or one of the `expected` errors."""
    explained: tuple[type[BaseException], ...] = (InputError, *expected)
    try:
        yield
    except SetupError:
        raise
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from error
    except explained as error:
        raise InputError(f"{source}: {describe(error)}") from error


@contextmanager
def collecting(faults: list[str]) -> Iterator[None]:
    """Add the message of an InputError to `faults`, and go on after the block."""
    try:
        yield
    except SetupError:
        raise
    except InputError as error:
        faults.append(str(error))


def describe(error: BaseException) -> str:
    """An error's cause in one line."""
    # pydantic's errors, recognised by shape because prediction runs without pydantic.
    if callable(details := getattr(error, "errors", None)):
        return "; ".join(
            ": ".join(filter(None, [".".join(map(str, detail["loc"])), detail["msg"]])) for detail in details()
        )
    return next(iter(str(getattr(error, "message", error)).strip().splitlines()), type(error).__name__)


def listed(faults: Sequence[str]) -> str:
    """A line for each, to follow a colon."""
    more = [f"and {len(faults) - _FAULTS_SHOWN:,} more"] if len(faults) > _FAULTS_SHOWN else []
    return "".join(f"\n  {line}" for line in (*faults[:_FAULTS_SHOWN], *more))


def listed_by_cause(faults: Sequence[str]) -> str:
    """As `listed`, for faults of the form "file: cause". Of those that differ only in numbers, the first is shown."""
    alike: dict[str, list[str]] = {}
    for fault in faults:
        alike.setdefault(re.sub(r"\d+", "", fault.partition(": ")[2]), []).append(fault)
    return listed([f"{first} (and {len(rest):,} more like it)" if rest else first for first, *rest in alike.values()])


def check_format_version(found: object, supported: int) -> None:
    if type(found) is not int:
        raise InputError("it has no format version, so slr_tf did not write it")
    if found > supported:
        raise InputError(f"its format version is {found} and this slr_tf reads up to {supported}; upgrade slr_tf")


def load_versioned(data: bytes, supported: int) -> dict[str, Any]:
    """A stored JSON object, unless its format version is missing or too new."""
    content = json.loads(data)
    check_format_version(content.get("format_version"), supported)
    return content


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Around the import of an optional dependency."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SetupError(
            f'{error.name} is not installed; in the slr_tf folder, run: pip install ".[{extra}]"'
        ) from error
