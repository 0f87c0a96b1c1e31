"""Turn a data set of landmarks, videos or photographs into TFRecords."""

import argparse
from pathlib import Path

import slr_tf
from slr_tf.core.command import Parser, add_data_arguments, data_keywords

parser = Parser("build_records", __doc__)
parser.add_argument("data", metavar="DATA", type=Path, help="an index, a folder that holds one, or a folder per sign")
parser.add_argument("--out", metavar="RECORDS", help="default: tfrecords/<the name of the data's folder>")
parser.add_argument(
    "--points",
    choices=["model", "all"],
    default="model",
    help="store the 115 points that models use (default), or all 543",
)
add_data_arguments(parser)


def _build(arguments: argparse.Namespace) -> None:
    data = arguments.data.resolve()
    out = arguments.out or Path("tfrecords", (data if data.is_dir() else data.parent).name)
    records = slr_tf.write_records(arguments.data, out, points=arguments.points, **data_keywords(arguments))
    examples = ", ".join(map(repr, records.labels[:3]))
    print(f"{out}: {records.task.name}, {len(records.labels)} labels, such as {examples}")
    for split, count in records.manifest.counts.items():
        origin = "" if split == "train" else f" ({records.describe(split, records.trained)})"
        print(f"  {split}: {count} clips{origin}")


main = parser.make_main(_build)

if __name__ == "__main__":
    raise SystemExit(main())
