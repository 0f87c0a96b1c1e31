"""Training a network to put two performances of a sign closer to each other than to any other sign."""

from collections.abc import Iterator, Sequence

import keras
import numpy as np
import tensorflow as tf
from tqdm import trange

import slr_tf
from encoder.filming import film
from encoder.lexicon import make_gestures, make_pairs
from encoder.performance import perform
from slr_tf import augment
from slr_tf.augment import Random
from slr_tf.batches import Batch, Clips, FeatureBatch
from slr_tf.core.landmarks import HANDS, MODEL_POINTS, POSE, Clip, positions
from slr_tf.features import SideFeatures
from slr_tf.training.muon import Muon
from slr_tf.training.schedules import warmup_then_cosine

_HANDS = positions(HANDS, MODEL_POINTS)
_FOREARMS = positions(POSE[15:23:2], MODEL_POINTS), positions(POSE[16:23:2], MODEL_POINTS)
_AUGMENTATIONS = (
    augment.Affine(1.0, scale=(1, 1), shift=0, degrees=12),
    augment.PartShift(0.8),
    augment.HandTurn(1.0, degrees=20, stretch=0.15),
    augment.FingerTree(1.0, degrees=10),
    augment.DropPosePoints(0.2),
    augment.DropBody(0.3),
)
_FEATURE_AUGMENTATIONS = (augment.WarpTime(1.0), augment.MaskFrames(1.0, rate=0.03, frames=4))
# Signs in a batch. Each is performed twice.
MADE_UP_SIGNS, REAL_SIGNS = 100, 22
# Movements that are no sign. They come first in a batch, and count as performances of one sign.
GESTURES = 12
_TEMPERATURE, _LEARNING_RATE = 0.06, 4e-3


def real_signs(records: Sequence[slr_tf.Records]) -> list[list[Clip]]:
    """The clips of each sign, without test clips and without those that rarely show a hand."""
    signs: dict[str, list[Clip]] = {}
    for each in records:
        for rows in (each.select(split) for split in ("train", "val") if each.has(split)):
            for label, clip in zip(rows.label, each.read_points(rows, MODEL_POINTS), strict=True):
                if np.isfinite(clip[:, _HANDS]).any((1, 2)).sum() >= 5:
                    signs.setdefault(f"{each.path}/{label}", []).append(clip)
    return [clips for clips in signs.values() if len(clips) > 1]


def gestures(count: int, rng: np.random.Generator) -> Clip:
    """Clips of movements that are no sign."""
    is_still = np.zeros(count, bool)
    return film(perform(make_gestures(count, rng), rng, is_still, dwell=0.06), rng, is_still)


def _varied_pair(takes: Sequence[Clip], rng: np.random.Generator) -> list[Clip]:
    """Two takes of a real sign, often made into a new sign: both played backwards, with the hands turned and moved."""
    pair = [takes[take].copy() for take in rng.choice(len(takes), 2, replace=False)]
    if rng.random() < 0.4:
        return pair
    turn, shift, order = rng.normal(0, 0.5), rng.normal(0, 0.05, 2) @ (1, 1j), rng.choice([1, -1])
    for clip in pair:
        for hand, arm, side in zip(np.split(np.array(_HANDS), 2), _FOREARMS, (1, -1), strict=True):
            points = clip[:, hand, 0] + 1j * clip[:, hand, 1]
            points = points[:, :1] + (points - points[:, :1]) * np.exp(1j * turn * side)
            clip[:, hand, 0], clip[:, hand, 1] = points.real, points.imag
            clip[:, [*hand, *arm], :2] += (shift.real * side, shift.imag)
    return [clip[::order] for clip in pair]


def batches(real: Sequence[Sequence[Clip]], seed: int = 0) -> Iterator[tf.Tensor]:
    """Features in which rows 2n and 2n + 1 are of one sign. Every made-up sign is used only once."""
    rng, preprocessor = np.random.default_rng(seed), SideFeatures()
    signature = [tf.TensorSpec([None, len(MODEL_POINTS), 3]), tf.TensorSpec([None], tf.int32)]
    features_of = tf.function(lambda *clips: preprocessor(*clips)["features"], signature, autograph=False)

    @tf.function(input_signature=[*signature, tf.TensorSpec([2], tf.int64)], autograph=False)
    def augmented(frames: tf.Tensor, length: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        batch, random = Batch(Clips(length, frames), length[:, None]), Random(seed)
        for change in _AUGMENTATIONS:
            batch = change(batch, random)
        featured = FeatureBatch(**preprocessor(batch.clips.frames, length), targets=length)
        for mix in _FEATURE_AUGMENTATIONS:
            featured = mix(featured, random)
        return featured.features

    while True:
        signs = make_pairs(MADE_UP_SIGNS, rng)
        is_still = signs.is_held & (rng.random(len(signs.role)) < 0.5)
        clips = np.concatenate([gestures(GESTURES, rng), film(perform(signs, rng, is_still), rng, is_still)])
        features = [features_of(np.concatenate(clips), np.full(len(clips), clips.shape[1], np.int32))]
        if real:
            chosen = (real[sign] for sign in rng.choice(len(real), min(REAL_SIGNS, len(real)), replace=False))
            pairs = Clips.from_arrays([clip for takes in chosen for clip in _varied_pair(takes, rng)])
            features.append(augmented(pairs.frames, pairs.length, rng.integers(2**62, size=2)))
        yield tf.concat(features, 0)


def contrastive_loss(embeddings: tf.Tensor) -> tf.Tensor:
    """The cross-entropy of finding each row's partner among all other rows, by cosine."""
    unit, count = tf.math.l2_normalize(embeddings, -1), embeddings.shape[0]
    logits = tf.matmul(unit, unit, transpose_b=True) / _TEMPERATURE - 1e4 * tf.eye(count)
    sign = np.where(np.arange(count) < GESTURES, -1, np.arange(count) // 2)
    is_partner = (sign[:, None] == sign).astype(np.float32) - np.eye(count, dtype=np.float32)
    return tf.reduce_mean(
        tf.nn.softmax_cross_entropy_with_logits(is_partner / is_partner.sum(1, keepdims=True), logits)
    )


def train(tower: keras.layers.Layer, data: Iterator[tf.Tensor], steps: int) -> None:
    """Train a built tower on `steps` of the batches."""
    optimizer = Muon(warmup_then_cosine(_LEARNING_RATE, steps), weight_decay=0.05)
    weights = tower.trainable_variables
    optimizer.build(weights)

    @tf.function(autograph=False)
    def step(features: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = contrastive_loss(tower(features, training=True))
        optimizer.apply(tape.gradient(loss, weights), weights)
        return loss

    for _ in (progress := trange(steps, mininterval=10)):
        progress.set_postfix(loss=float(step(next(data))), refresh=False)
