"""Sign language recognition from MediaPipe landmarks."""

import argparse
import sys
from collections.abc import Sequence

from slr_tf import (
    __version__,
    build_records,
    convert_runs,
    demo,
    evaluate,
    extract,
    inspect,
    live,
    make_site,
    predict,
    show,
    teach_signs,
    train,
    transcribe,
    tune,
)
from slr_tf.core.command import Parser

_MODULES = (
    teach_signs,
    extract,
    build_records,
    inspect,
    show,
    train,
    tune,
    convert_runs,
    evaluate,
    predict,
    live,
    transcribe,
    make_site,
    demo,
)
COMMANDS = {module.parser.name: module for module in _MODULES}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = Parser("", __doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "commands:\n" + "\n".join(f"  {name:15}{module.__doc__}" for name, module in COMMANDS.items())
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", type=lambda word: word.replace("-", "_"))
    parser.add_argument("--version", action="version", version=__version__)
    return COMMANDS[parser.parse_args(words[:1]).command].main(words[1:])


if __name__ == "__main__":
    sys.exit(main())
