"""Run the whole job on built-in synthetic data: records, training, export and prediction."""

import argparse
import logging
import tempfile
from pathlib import Path
from typing import Any

import slr_tf
from slr_tf.core.command import Parser
from slr_tf.core.errors import InputError

logger = logging.getLogger("slr_tf")

# Small enough for a few minutes on two cores, with nothing to download.
_SETTINGS: dict[str, dict[str, Any]] = {
    "signs": {"epochs": 30},
    # Slow spelling and other cameras take more steps to learn than a demo has.
    "phrases": {
        "epochs": 16,
        "batch_size": 16,
        "num_layers": 3,
        "linger.probability": 0.1,
        "aspect_ratio.probability": 0.1,
    },
    "glosses": {"epochs": 12, "num_towers": 1},
}

parser = Parser("demo", __doc__)
parser.add_argument(
    "--task", choices=_SETTINGS, default="signs", help="isolated signs (default), fingerspelling or sentences"
)
parser.add_argument("--out", metavar="FOLDER", type=Path, help="keep the files, in a new or empty folder")


def _demo(arguments: argparse.Namespace) -> None:
    if arguments.out and arguments.out.exists() and any(arguments.out.iterdir()):
        raise InputError(f"{arguments.out}: it is not empty; choose another folder")
    with tempfile.TemporaryDirectory() as temporary:
        _run_job(arguments.task, arguments.out or Path(temporary))


def _run_job(task: str, folder: Path) -> None:
    from slr_tf.datasets import synthetic
    from slr_tf.export import evaluate
    from slr_tf.recipes import default_recipe

    logger.info("Making synthetic %s, and records of them.", task)
    getattr(synthetic, f"write_{task}")(folder / "data")
    records = slr_tf.write_records(folder / "data", folder / "records")
    logger.info("Training.")
    run = folder / "run"
    slr_tf.train_run(records, run, slr_tf.get_recipe(default_recipe(records.task), **_SETTINGS[task]))
    logger.info("Converting to TFLite.")
    export = slr_tf.convert([run], folder / "model.tflite")

    example = records.select("test").head(1)
    prediction = slr_tf.Recognizer(export.path).predict(next(records.read(example)))
    print(f"One held-out clip of {example.label.item()!r} is recognised as {str(prediction)!r}.")
    print(f"Held-out accuracy, on synthetic data: {evaluate(export.path, records)}")
    print(f"File size: {export.megabytes:.2f} MB")
    print(f"Latency: {export.milliseconds:.2f} ms per clip on one thread")


main = parser.make_main(_demo)

if __name__ == "__main__":
    raise SystemExit(main())
