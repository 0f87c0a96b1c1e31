"""Turn a data set of landmarks or videos into TFRecords."""

import argparse
from pathlib import Path

import slr_tf
from slr_tf.core.command import Parser, add_layout_argument

parser = Parser("build_records", __doc__)
parser.add_argument("data", metavar="DATA", type=Path, help="an index, a folder that holds one, or a folder per sign")
parser.add_argument("--out", metavar="RECORDS", help="default: tfrecords/<the name of the data's folder>")
parser.add_argument(
    "--points",
    choices=["model", "all"],
    default="model",
    help="store the 115 points that models use (default), or all 543",
)
parser.add_argument("--skip-bad", action="store_true", help="leave out unreadable clips; the manifest lists them")
parser.add_argument("--workers", type=int, metavar="N", help="default: one per core")
add_layout_argument(parser)


def _build(arguments: argparse.Namespace) -> None:
    data = arguments.data.resolve()
    out = arguments.out or Path("tfrecords", (data if data.is_dir() else data.parent).name)
    records = slr_tf.write_records(
        arguments.data,
        out,
        points=arguments.points,
        layout=arguments.layout,
        skip_bad=arguments.skip_bad,
        workers=arguments.workers,
    )
    examples = ", ".join(map(repr, records.labels[:3]))
    print(f"{out}: {records.task.name}, {len(records.labels)} labels, such as {examples}")
    for split, count in records.manifest.counts.items():
        origin = "" if split == "train" else f" ({records.describe(split, records.trained)})"
        print(f"  {split}: {count} clips{origin}")


main = parser.make_main(_build)

if __name__ == "__main__":
    raise SystemExit(main())
