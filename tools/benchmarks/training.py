"""Stages that measure the input pipeline and training."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

import keras
import tensorflow as tf

import slr_tf
from benchmarks.per_clip import per_clip_dataset
from benchmarks.stock_conformer import stock_conformer
from benchmarks.timing import compare
from benchmarks.workbench import Workbench
from slr_tf.datasets import synthetic
from slr_tf.training.pipeline import Pipeline


def pipeline(bench: Workbench) -> None:
    lean, full = bench.records(synthetic.write_signs), bench.records(synthetic.write_signs, "all")
    for name in ("efficientnet", "bert"):
        recipe = slr_tf.get_recipe(name)
        ours = Pipeline(recipe, lean).training(lean.select("train"), tf.data.Dataset.random(1))
        datasets = {f"{name}: a per-clip map, 543 points": per_clip_dataset(recipe, full), f"{name}: ours": ours}
        contenders = {label: partial(_drain, iter(each), 2048 // recipe.batch_size) for label, each in datasets.items()}
        # Not in turns, because a pipeline would fill its buffers while the other is being timed.
        compare(contenders, 2048, rounds=3, in_turns=False)


def epoch(bench: Workbench) -> None:
    """`fit` on records, with every augmentation, beside `fit` on one epoch's batches kept in memory.

    Starting the pipeline takes a fixed time. `model.fit` spends it in each epoch, and `train` once, so the small models
    are also timed on five passes in a row.
    """
    source = bench.records(synthetic.write_signs)
    for name, passes in (("glosser", 1), ("glosser", 5), ("bert", 1), ("bert", 5), ("efficientnet", 1)):
        recipe = slr_tf.get_recipe(name, batch_size=32, pretrained=False)
        fit, batches = (
            partial(recipe.build_model(source).fit, shuffle=False, verbose=0),
            recipe.dataset(source, "train"),
        )
        datasets = {"memory": batches.cache(), "records": batches}
        contenders = {
            f"{name}, {passes} passes: from {key}": partial(fit, each.repeat(passes)) for key, each in datasets.items()
        }
        compare(contenders, passes * len(batches) * recipe.batch_size, rounds=2)


def conformer_training(bench: Workbench) -> None:
    source = bench.records(synthetic.write_phrases)
    recipe = slr_tf.get_recipe("conformer", batch_size=8)
    ours = recipe.build_model(source)
    inputs, labels = next(iter(recipe.dataset(source, "train")))
    stock = stock_conformer(source.task.num_classes + 3)
    stock.compile(keras.optimizers.AdamW(), [keras.losses.CTC(), keras.losses.CTC()], [0.7, 0.3], jit_compile=False)
    contenders = {
        # Keras's CTC loss takes 0 for both the blank and the padding.
        "on Keras's stock layers": partial(stock.train_on_batch, inputs["features"], [labels + 1, labels + 1]),
        "the conformer recipe": partial(ours.train_on_batch, inputs, labels),
    }
    compare(contenders, recipe.batch_size, rounds=3)


def _drain(batches: Iterator[object], count: int) -> None:
    for _ in islice(batches, count):
        pass
