"""Search a recipe's settings with Optuna. The same command goes on with its study."""

import argparse

from slr_tf.core.command import Parser, add_import_argument, add_recipe_arguments
from slr_tf.core.errors import needing_extra

parser = Parser("tune", __doc__)
parser.add_argument("records", metavar="RECORDS")
parser.add_argument("--out", metavar="STUDY", required=True, help="a folder for the study and its recipe.json")
add_recipe_arguments(parser)
add_import_argument(parser)
parser.add_argument("--trials", type=int, default=50, metavar="N", help="stop when the study has this many (50)")


def _tune(arguments: argparse.Namespace) -> None:
    with needing_extra("tune"):
        from slr_tf.training.tuning import tune
    from slr_tf.recipes import default_recipe
    from slr_tf.records import Records

    records = Records(arguments.records)
    recipe = arguments.recipe or default_recipe(records.task, dict(arguments.set).get("init"))
    print(tune(records, arguments.out, recipe, dict(arguments.set), trials=arguments.trials, fold=arguments.fold))


main = parser.make_main(_tune)

if __name__ == "__main__":
    raise SystemExit(main())
