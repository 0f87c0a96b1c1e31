"""Search a recipe's settings with Optuna. The same command goes on with its study."""

import argparse
import sys
from collections.abc import Sequence

from slr_tf.core.command import Parser, add_recipe_arguments, execute
from slr_tf.core.errors import needing_extra
from slr_tf.core.user_code import add_import_argument, import_user_code


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser("tune", __doc__)
    parser.add_argument("records", metavar="RECORDS")
    parser.add_argument("--out", metavar="STUDY", required=True, help="a folder for the study and its recipe.json")
    add_recipe_arguments(parser)
    add_import_argument(parser)
    parser.add_argument("--trials", type=int, default=50, metavar="N", help="stop when the study has this many (50)")
    return execute(parser, _tune, argv)


def _tune(arguments: argparse.Namespace) -> None:
    with needing_extra("tune"):
        from slr_tf.training.tuning import tune
    from slr_tf.recipes import default_recipe
    from slr_tf.records import Records

    import_user_code(arguments.imports)
    records = Records(arguments.records)
    recipe = arguments.recipe or default_recipe(records.task, dict(arguments.set).get("init"))
    print(tune(records, arguments.out, recipe, dict(arguments.set), trials=arguments.trials, fold=arguments.fold))


if __name__ == "__main__":
    sys.exit(main())
