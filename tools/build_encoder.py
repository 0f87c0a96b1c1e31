"""Train the sign encoder, and write it into the package. docs/teaching.md lists the data that the shipped one saw."""

import argparse

import slr_tf
from slr_tf.core.command import Parser

parser = Parser("build_encoder", __doc__)
parser.prog = "tools/build_encoder.py"
parser.add_argument("records", nargs="*", metavar="RECORDS", help="real signs to add to the made-up ones")
parser.add_argument("--steps", type=int, default=3000, help="the default takes 15 minutes on one core")


def _build(arguments: argparse.Namespace) -> None:
    import keras
    from encoder import contrast, packing

    from slr_tf.models.sign_encoder import SignEncoder

    keras.utils.set_random_seed(0)
    data = contrast.batches(contrast.real_signs(list(map(slr_tf.Records, arguments.records))))
    encoder = SignEncoder(name="encoder")
    encoder(next(data))
    contrast.train(encoder.tower, data, arguments.steps)
    packing.finish(encoder, data)


if __name__ == "__main__":
    raise SystemExit(parser.make_main(_build)())
