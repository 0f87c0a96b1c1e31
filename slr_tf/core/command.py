"""What every command shares: one-line errors, and a standard error that holds only our own messages."""

import argparse
import io
import json
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress
from dataclasses import fields
from functools import partial
from typing import Any, NoReturn

from slr_tf.core.errors import InputError
from slr_tf.core.options import DataOptions
from slr_tf.core.user_code import import_user_code

_DEBUG = "SLR_TF_DEBUG"


class Parser(argparse.ArgumentParser):
    def __init__(self, name: str, description: str | None) -> None:
        super().__init__(prog=f"slr-tf {name}".strip(), description=description, allow_abbrev=False)
        self.name = name

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}; see `{self.prog} --help`\n")

    def make_main(self, action: Callable[[argparse.Namespace], None]) -> Callable[..., int]:
        """A command's `main(argv=None)`, which calls `action` with the parsed arguments and returns the exit status."""
        return partial(execute, self, action)


def execute(parser: Parser, action: Callable[[argparse.Namespace], None], argv: Sequence[str] | None = None) -> int:
    """Parse the arguments, act, and return the exit status."""
    arguments = parser.parse_args(argv)
    # TensorFlow turns oneDNN on only for some processors. On one with AVX2 alone, it still trains much faster.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label may be in a script that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _own_messages_only():
            import_user_code(getattr(arguments, "imports", []))
            action(arguments)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except (InputError, OSError) as error:
        if os.environ.get(_DEBUG):
            raise
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


def add_recipe_arguments(parser: Parser, all_folds: bool = False) -> None:
    parser.add_argument(
        "--recipe", metavar="NAME|FILE", help="a built-in recipe or a recipe file (default: the best for the task)"
    )
    parser.add_argument(
        "--set",
        nargs="+",
        action="extend",
        type=_setting,
        default=[],
        metavar="NAME=VALUE",
        help="change settings, as in epochs=30 flip.probability=0.5",
    )
    purpose = "divide train and val into folds, and validate on this one" + ", or on each in turn" * all_folds
    parser.add_argument("--fold", type=fold if all_folds else int, metavar="K" + "|all" * all_folds, help=purpose)


def fold(text: str) -> int | str:
    """argparse names this function in its message."""
    return text if text == "all" else int(text)


def add_beam_argument(parser: Parser) -> None:
    parser.add_argument("--beam-width", type=int, default=1, metavar="N", help="for fingerspelling; 1 is greedy")


def add_import_argument(parser: Parser) -> None:
    """`execute` imports what this flag names, before the command does anything else."""
    purpose = "first run this code, which registers your own recipes and layers (may be repeated)"
    parser.add_argument("--import", dest="imports", action="append", default=[], metavar="MODULE|FILE.py", help=purpose)


def add_file_arguments(parser: Parser) -> argparse._ArgumentGroup:
    """`layout` and `image_size`, for a command that reads single files."""
    group = parser.add_argument_group("reading data")
    group.add_argument("--layout", metavar="PARTS", help="the order within arrays, as in pose,left_hand,right_hand")
    group.add_argument("--image-size", type=_size, metavar="WxH", help="for coordinates in pixels, as in 640x480")
    return group


def add_data_arguments(parser: Parser) -> None:
    """For a command that reads a data set. `data_keywords` gives their values."""
    add = add_file_arguments(parser).add_argument
    columns = "the index's own names for columns, as in path=clip sign=meaning signer=who"
    add("--columns", nargs="+", action="extend", type=_pair, default=[], metavar="ROLE=NAME", help=columns)
    add("--tier", metavar="NAME", help="the tier of ELAN files that holds the signs")
    add("--fps", type=float, metavar="N", help="the frame rate of landmark files that an index cuts by times")
    add("--pictures", choices=["photos", "frames"], help="what a folder of pictures holds, if its names do not tell")
    add("--every-frame", action="store_true", help="track each frame of a video, and interpolate none")
    add("--skip-bad", action="store_true", help="leave out clips that are unreadable, and videos that show no hand")
    add("--workers", type=int, metavar="N", help="how many files are read at once (default: one per core)")


def data_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    """`options`, `skip_bad` and `workers`, as `load_clips`, `write_records` and `extract_landmarks` take them."""
    values = {field.name: getattr(arguments, field.name) for field in fields(DataOptions)}
    values["columns"] = dict(arguments.columns)
    options = DataOptions(**values)
    return {"options": options, "skip_bad": arguments.skip_bad, "workers": arguments.workers}


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d{0,5})[xX*,]([1-9]\d{0,5})", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a width and a height, such as 640x480")
    return int(match[1]), int(match[2])


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name, value


def _setting(text: str) -> tuple[str, Any]:
    name, value = _pair(text)
    # Anything else stays text, for the recipe to convert to the setting's type.
    with suppress(ValueError):
        if value.startswith("[") or value == "null":
            return name, json.loads(value)
    return name, value


@contextmanager
def _own_messages_only() -> Iterator[None]:
    """Silence TensorFlow's and LiteRT's native logging, part of which no setting turns off."""
    with ExitStack() as stack:
        if not os.environ.get(_DEBUG) and sys.__stderr__ is not None and sys.stderr is sys.__stderr__:
            ours = stack.enter_context(
                open(os.dup(2), "w", buffering=1, encoding=sys.stderr.encoding, errors="backslashreplace")
            )
            stack.callback(os.dup2, ours.fileno(), 2)
            with open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), 2)
            stack.enter_context(redirect_stderr(ours))
            for name in ("tensorflow", "absl", "huggingface_hub"):
                logging.getLogger(name).addFilter(lambda record: record.levelno >= logging.ERROR)
        logger, handler = logging.getLogger("slr_tf"), logging.StreamHandler()
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        stack.callback(logger.removeHandler, handler)
        # absl gives the root logger a handler, which would repeat each message.
        stack.callback(setattr, logger, "propagate", logger.propagate)
        logger.propagate = False
        yield
