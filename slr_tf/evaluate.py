"""Score a .tflite model or a run on a split of some records."""

import argparse
import json

from slr_tf.core.command import Parser, add_beam_argument, add_import_argument
from slr_tf.core.errors import needing_extra

parser = Parser("evaluate", __doc__)
parser.add_argument("model", metavar="MODEL.tflite|RUN")
parser.add_argument("records", metavar="RECORDS")
parser.add_argument("--split", choices=["train", "val", "test"], help="default: test, or val if there is no test")
parser.add_argument("--json", action="store_true", help="print one JSON object")
parser.add_argument("--predictions", metavar="FILE", help="write each clip's answer, as CSV or to a .jsonl file")
parser.add_argument("--report", metavar="FILE.html", help="write a page with the results and the mistakes")
add_beam_argument(parser)
add_import_argument(parser)


def _evaluate(arguments: argparse.Namespace) -> None:
    from slr_tf.export import evaluate
    from slr_tf.records import Records

    records = Records(arguments.records)
    if arguments.report:
        with needing_extra("pictures"):
            from slr_tf.evaluation.report import check_report_path, write_report
        check_report_path(arguments.report)
    result = evaluate(arguments.model, records, arguments.split, arguments.beam_width)
    if arguments.report:
        write_report(result, records, arguments.report)
    if arguments.predictions:
        result.write_predictions(arguments.predictions)
    print(json.dumps(result.to_json()) if arguments.json else result)


main = parser.make_main(_evaluate)

if __name__ == "__main__":
    raise SystemExit(main())
