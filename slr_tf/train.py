"""Train a model. The same command goes on from the last epoch after an interruption."""

import argparse
import json
from typing import TYPE_CHECKING

from slr_tf.core.command import Parser, add_import_argument, add_recipe_arguments
from slr_tf.core.errors import InputError

if TYPE_CHECKING:
    from slr_tf.runs.run import Run

parser = Parser("train", __doc__)
parser.add_argument("records", metavar="RECORDS")
parser.add_argument("--out", metavar="RUN", help="the run's folder; with --fold all, it holds a run for each fold")
add_recipe_arguments(parser, all_folds=True)
add_import_argument(parser)
parser.add_argument("--train-on", default="train", metavar="SPLITS", help="train (default), or train,val")
parser.add_argument("--init", metavar="RUN", help="fine-tune a run, on the same signs or on new ones")
parser.add_argument("--teacher", nargs="+", metavar="RUN", help="distil from a run, or from an ensemble of runs")
parser.add_argument("--strategy", choices=["auto", "single", "mirrored", "multi_worker"], default="auto")
parser.add_argument("--tensorboard", action="store_true", help="also log to RUN/tensorboard")
parser.add_argument("--overwrite", action="store_true", help="replace the run that is in the folder")
parser.add_argument("--show-settings", action="store_true", help="print the recipe's settings and do not train")


def _train(arguments: argparse.Namespace) -> None:
    if not (arguments.out or arguments.show_settings):
        raise InputError("name the run's folder with --out")
    from slr_tf.recipes import default_recipe, get_recipe
    from slr_tf.records import Records
    from slr_tf.training.devices import make_strategy
    from slr_tf.training.folds import summarise, train_folds
    from slr_tf.training.trainer import train_run

    records = Records(arguments.records)
    flags = {"init": arguments.init, "teachers": arguments.teacher}
    settings = dict(arguments.set) | {name: value for name, value in flags.items() if value}
    recipe = get_recipe(arguments.recipe or default_recipe(records.task, settings.get("init")), **settings)
    train_on = arguments.train_on.split(",")
    if arguments.show_settings:
        sized = recipe.sized_for(recipe.divide(records, train_on, 0 if arguments.fold == "all" else arguments.fold))
        for name, value in sized.values().items():
            print(f"{name}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}")
        return
    options = {"train_on": train_on, "overwrite": arguments.overwrite, "tensorboard": arguments.tensorboard}
    options["strategy"] = make_strategy(arguments.strategy)
    if arguments.fold != "all":
        _report(train_run(records, arguments.out, recipe, fold=arguments.fold, **options), records.task.metric)
        return
    runs = []
    for run in filter(None, train_folds(records, arguments.out, recipe, **options)):
        _report(run, records.task.metric)
        runs.append(run)
    if runs:
        print(f"{arguments.out}: {summarise(runs)}")


def _report(run: "Run | None", metric: str) -> None:
    if run:
        info, outcome = run.info, "no validation"
        if info.validation:
            outcome = f"val {metric} {info.validation[metric]:.4f} ({info.validation_split})"
        print(f"{run.path}: {info.recipe}, epoch {info.kept_epoch} kept, {outcome}", flush=True)


main = parser.make_main(_train)

if __name__ == "__main__":
    raise SystemExit(main())
