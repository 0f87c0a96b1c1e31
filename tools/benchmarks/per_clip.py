"""The usual way to build records and to feed a model: one clip of 543 points at a time."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import tensorflow as tf

from slr_tf import Recipe, Records, augment
from slr_tf.core.landmarks import ALL_POINTS, FINGER_CHAINS, LEFT_HAND, MIRROR, PARTS, RIGHT_HAND, UPPER_LIP
from slr_tf.records import FeatureBatch

uniform = tf.random.uniform


def write_with_pandas(data: Path, out: Path) -> None:
    """The competition's loader in a loop. Like it, this trusts the order of the rows."""
    with tf.io.TFRecordWriter(str(out)) as writer:
        for row in pd.read_csv(data / "train.csv").itertuples():
            clip = pd.read_parquet(data / row.path, columns=["x", "y", "z"]).to_numpy(np.float32)
            feature = tf.train.Feature(bytes_list=tf.train.BytesList(value=[clip.tobytes()]))
            writer.write(
                tf.train.Example(features=tf.train.Features(feature={"landmarks": feature})).SerializeToString()
            )


def per_clip_dataset(recipe: Recipe, records: Records) -> tf.data.Dataset:
    """The recipe's augmentations, each skipped when not drawn, and its features, in a parallel map over clips.

    It is spared the search for donors of the same class, and takes any other clip.
    """
    preprocessor = recipe.preprocessor()
    fields = {"landmarks": tf.io.RaggedFeature(tf.float32), "label": tf.io.FixedLenFeature([], tf.int64)}

    def parse(serialized: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        example = tf.io.parse_single_example(serialized, fields)
        return tf.reshape(example["landmarks"], [-1, len(ALL_POINTS), 3]), example["label"]

    def prepare(serialized: tf.Tensor, donor: tf.Tensor) -> tuple[tf.Tensor, ...]:
        clip, label = parse(serialized)
        steps = _STEPS | {augment.ReplaceParts: lambda _, own: _replace_part(own, parse(donor)[0])}
        for step in recipe.augmentations:
            assert isinstance(step, augment.Augmentation)
            changed, unchanged = partial(steps[type(step)], step, clip), partial(tf.identity, clip)
            clip = tf.ensure_shape(tf.cond(uniform([]) < step.probability, changed, unchanged), clip.shape)
        inputs = preprocessor(clip)
        return inputs["features"][0], inputs["length"][0], tf.one_hot(label, len(records.labels))

    def mix(number: tf.Tensor, tensors: tuple[tf.Tensor, tf.Tensor, tf.Tensor]) -> tuple[tf.Tensor, ...]:
        batch, random = FeatureBatch(*tensors), augment.Random(tf.stack([number, 0]))
        for step in recipe.feature_augmentations:
            batch = step(batch, random)
        return batch.features, batch.length, batch.targets

    examples = records.examples(records.select("train")).repeat().shuffle(1024)
    donors = examples if augment.ReplaceParts in map(type, recipe.augmentations) else tf.data.Dataset.counter()
    clips = tf.data.Dataset.zip(examples, donors).map(prepare, tf.data.AUTOTUNE)
    return clips.padded_batch(recipe.batch_size).enumerate().map(mix, tf.data.AUTOTUNE).prefetch(tf.data.AUTOTUNE)


def _turn(points: tf.Tensor, centre: tf.Tensor, degrees: float) -> tf.Tensor:
    angle = uniform([], -1, 1) * math.radians(degrees)
    cos, sin = tf.cos(angle), tf.sin(angle)
    return (points - centre) @ tf.stack([[cos, sin, 0.0], [-sin, cos, 0.0], [0.0, 0.0, 1.0]]) + centre


def _affine(step: augment.Affine, clip: tf.Tensor) -> tf.Tensor:
    return _turn(clip, 0.5, step.degrees) * uniform([], *step.scale) + uniform([3], -step.shift, step.shift)


def _each_part(move: Callable[..., tf.Tensor], step: augment.Augmentation, clip: tf.Tensor) -> tf.Tensor:
    parts = tf.split(clip, [len(points) for points in PARTS.values()], 1)
    return tf.concat([move(step, part, tf.reduce_mean(part, 1, keepdims=True)) for part in parts], 1)


def _replace_part(clip: tf.Tensor, donor: tf.Tensor) -> tf.Tensor:
    sizes = [len(points) for points in PARTS.values()]
    resized = tf.image.resize(donor, tf.shape(clip)[:2], "nearest")
    parts = []
    for own, other in zip(tf.split(clip, sizes, 1), tf.split(resized, sizes, 1), strict=True):
        fitted = other + (tf.reduce_mean(own, 1, keepdims=True) - tf.reduce_mean(other, 1, keepdims=True))
        parts.append(tf.cond(uniform([]) < 1.5 / len(sizes), partial(tf.identity, fitted), partial(tf.identity, own)))
    return tf.concat(parts, 1)


def _rescale(step: augment.TimeRescale, clip: tf.Tensor) -> tf.Tensor:
    frames = tf.cast(tf.cast(tf.shape(clip)[0], tf.float32) * uniform([], *step.scale), tf.int32)
    return tf.image.resize(clip, [tf.maximum(frames, 1), len(ALL_POINTS)])


def _flip(step: augment.Flip, clip: tf.Tensor) -> tf.Tensor:
    swapped = tf.gather(clip, [MIRROR.get(point, point) for point in ALL_POINTS], axis=1)
    return tf.concat([2 * clip[:, UPPER_LIP, None, :1] - swapped[..., :1], swapped[..., 1:]], -1)


def _finger_tree(step: augment.FingerTree, clip: tf.Tensor) -> tf.Tensor:
    def bend(hand: tf.Tensor, joint: int, beyond: tuple[int, ...]) -> tf.Tensor:
        moves = np.isin(range(len(LEFT_HAND)), beyond)[:, None]
        return tf.where(moves, _turn(hand, hand[:, joint, None], step.degrees), hand)

    parts = dict(zip(PARTS.values(), tf.split(clip, [len(points) for points in PARTS.values()], 1), strict=True))
    for hand in (LEFT_HAND, RIGHT_HAND):
        for chain in FINGER_CHAINS:
            for depth in range(len(chain) - 1):
                bent = partial(bend, parts[hand], chain[depth], chain[depth + 1 :])
                parts[hand] = tf.cond(uniform([]) < step.joint_probability, bent, partial(tf.identity, parts[hand]))
    return tf.concat(list(parts.values()), 1)


_STEPS: dict[type, Callable[..., tf.Tensor]] = {
    augment.Affine: _affine,
    augment.PartShift: partial(_each_part, lambda step, part, _: part + uniform([3], -step.shift, step.shift)),
    augment.PartScale: partial(
        _each_part, lambda step, part, centre: (part - centre) * uniform([], *step.scale) + centre
    ),
    augment.PartRotation: partial(_each_part, lambda step, part, centre: _turn(part, centre, step.degrees)),
    augment.TimeRescale: _rescale,
    augment.Flip: _flip,
    augment.FingerTree: _finger_tree,
}
