"""Count the clips in some records, and list the suspicious ones."""

import argparse
import json

from slr_tf.core.command import Parser

parser = Parser("inspect", __doc__)
parser.add_argument("records", metavar="RECORDS")
parser.add_argument("--json", action="store_true", help="print one JSON object, with every suspicious clip")


def _inspect(arguments: argparse.Namespace) -> None:
    from slr_tf.records import Records
    from slr_tf.records.inspection import inspect_records

    inspection = inspect_records(Records(arguments.records))
    print(json.dumps(inspection.to_json()) if arguments.json else inspection)


main = parser.make_main(_inspect)

if __name__ == "__main__":
    raise SystemExit(main())
