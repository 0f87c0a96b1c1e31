"""Score a .tflite model or a run on records, or a .tflite model on a data set itself."""

import argparse
import json
from pathlib import Path
from typing import Any

import slr_tf
from slr_tf.core.command import Parser, add_beam_argument, add_data_arguments, add_import_argument, data_keywords
from slr_tf.core.errors import InputError, needing_extra
from slr_tf.core.options import NO_OPTIONS

parser = Parser("evaluate", __doc__)
parser.add_argument("model", metavar="MODEL.tflite|RUN")
parser.add_argument("records", metavar="RECORDS|DATA")
parser.add_argument("--split", choices=["train", "val", "test"], help="default: test, or val if there is no test")
parser.add_argument("--json", action="store_true", help="print one JSON object")
parser.add_argument("--predictions", metavar="FILE", help="write each clip's answer, as CSV or to a .jsonl file")
parser.add_argument("--confusion", metavar="FILE.csv", help="write the confusion matrix of isolated signs")
parser.add_argument("--report", metavar="FILE.html", help="write a page with the results and the mistakes")
add_beam_argument(parser)
add_import_argument(parser)
add_data_arguments(parser)


def _evaluate(arguments: argparse.Namespace) -> None:
    if arguments.report:
        with needing_extra("pictures"):
            from slr_tf.evaluation.report import check_report_path, write_report
        check_report_path(arguments.report)
    are_records = "://" in arguments.records or Path(arguments.records, "manifest.json").exists()
    result, clips = (_on_records if are_records else _on_data)(arguments)
    if arguments.confusion:
        result.write_confusion(arguments.confusion)
    if arguments.report:
        write_report(result, clips, arguments.report)
    if arguments.predictions:
        result.write_predictions(arguments.predictions)
    print(json.dumps(result.to_json()) if arguments.json else result)
    if not arguments.json and result.class_metrics:
        print(", ".join(f"{name} {value:.4f}" for name, value in result.class_metrics.items()))


def _on_records(arguments: argparse.Namespace) -> tuple[Any, Any]:
    if data_keywords(arguments)["options"] != NO_OPTIONS:
        raise InputError(f"{arguments.records}: these are records, so the options for reading data do not apply")
    from slr_tf.export import evaluate
    from slr_tf.records import Records

    records = Records(arguments.records)
    return evaluate(arguments.model, records, arguments.split, arguments.beam_width), records


def _on_data(arguments: argparse.Namespace) -> tuple[Any, Any]:
    if Path(arguments.model).is_dir():
        raise InputError(
            f"{arguments.records}: a run is scored on records, and it has none; convert the run, or build them"
        )
    from slr_tf.datasets.index import read_index
    from slr_tf.evaluation.on_data import evaluate_on_data

    keywords, model = data_keywords(arguments), slr_tf.Recognizer(arguments.model, beam_width=arguments.beam_width)
    index = read_index(arguments.records, keywords.pop("options"))
    return evaluate_on_data(arguments.model, model.metadata, model.predict, index, arguments.split, **keywords)


main = parser.make_main(_evaluate)

if __name__ == "__main__":
    raise SystemExit(main())
