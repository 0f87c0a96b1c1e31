"""Hands in space as a camera and an imperfect tracker would give them, with a body that they belong to."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from encoder.hand_shapes import Array
from encoder.lexicon import rotations
from slr_tf.core.landmarks import LEFT_HAND, MIRROR, MODEL_POINTS, NOSE, RIGHT_ARM, RIGHT_HAND, RIGHT_OF_HEAD, positions

_RIGHT = (*RIGHT_HAND, *RIGHT_ARM, *RIGHT_OF_HEAD, NOSE)
_COLUMNS = positions([*_RIGHT, *(MIRROR[point] for point in _RIGHT)], MODEL_POINTS)
_HAND = len(LEFT_HAND)
_OUTWARD = np.array([[[-1, 1]], [[1, 1]]], np.float32)
# The shoulder, eye, ear, corner of the mouth and nose: outward from the nose, and below it.
_RIGID = np.array([[0.5, 0.565], [0.107, -0.097], [0.2, -0.04], [0.082, 0.115], [0, 0]], np.float32)
_ARM_POINTS_ON_HAND = [0, 18, 6, 3]  # near the pose's wrist, little finger, index finger and thumb


def film(hands: Array, rng: Generator, is_still: Array) -> Array:
    """Clips [clips, time, 115, 3] from hands [clips, time, 2, 21, 3]. One that `is_still` is a close-up photograph."""
    count, frames = hands.shape[:2]

    def noise(size: ArrayLike, *shape: int) -> Array:
        return rng.standard_normal((count, *shape), np.float32) * np.asarray(size, np.float32)

    def chance(probability: float) -> Array:
        return rng.random((count, 1, 1)) < probability

    view = rotations(noise((0.08, 0.17, 0.04), 3))[..., :2]
    hands = (hands.reshape(count, -1, 3) @ view).reshape(count, frames, 2, _HAND, 2)
    pose = _pose(hands, rng)
    # The tracker is least sure how far a hand is foreshortened.
    squeeze = noise(0.06, 1, 2, 2, 2) + np.repeat(noise(0.05, 8, 2, 2, 2), frames // 8, 1)
    hands += (hands - hands[..., 9:10, :]) @ squeeze
    # A person's own proportions, the tracker's jitter, and its wrong guesses at hidden fingers.
    shakiness = rng.uniform(0.002, 0.012, (count, 1, 1, 1, 1))
    hands = hands + noise(0.007, 1, 2, _HAND, 2) + noise(shakiness, frames, 2, _HAND, 2)
    guesses = noise(1.3 * shakiness[..., None] + 0.004, 8, 2, 5, 1, 2) * np.array(
        [[0.2], [0.6], [1], [1.4]], np.float32
    )
    hands[:, :, :, 1:] += np.repeat(guesses.reshape(count, 8, 2, 20, 2), frames // 8, 1)

    is_lost = _losses(hands[:, :, :, 0], hands[:, :, :, 9], rng)
    is_lost[is_still] = False, True
    hands[is_lost] = np.nan
    pose[np.broadcast_to(chance(0.1) | is_still[:, None, None], is_lost.shape)] = np.nan
    pose[..., 1:6, :][np.broadcast_to(chance(0.06), is_lost.shape)] = np.nan  # only a head and shoulders
    points = np.concatenate([hands, pose], 3).reshape(count, frames, -1, 2)
    points[is_still] = points[is_still, frames // 2, None]

    aspect = np.stack([rng.choice([0.56, 0.75, 1, 1.33], count, p=[0.15, 0.3, 0.45, 0.1]), np.ones(count)], -1)
    clips = np.full((count, frames, len(MODEL_POINTS), 3), np.nan, np.float32)
    clips[:, :, _COLUMNS, :2] = points * (0.3 * aspect[:, None, None]).astype(np.float32) + np.array(
        [0.5, 0.3], np.float32
    )
    clips[..., 2] = 0 * clips[..., 0]
    return clips


def _pose(hands: Array, rng: Generator) -> Array:
    """[clips, time, 2, 10, 2]: each side's arm and head."""
    count, frames = hands.shape[:2]
    build = np.exp(rng.normal(0, (0.06, 0.1), (count, 1, 1, 1, 2)) + rng.normal(0, 0.07, (count, 1, 1, 5, 2)))
    rigid = np.repeat(_RIGID * _OUTWARD * build, frames, 1)
    sway = rng.normal(0, 0.03, (count, 1, 2)) + np.sin(np.linspace(0, 3, frames))[:, None] * rng.normal(
        0, 0.02, (count, 1, 2)
    )
    rigid[..., 1:, :] += sway[:, :, None, None]
    rigid[..., 0, :] += rng.normal(0, 0.025, (count, 1, 2, 2))

    on_hand = hands[..., _ARM_POINTS_ON_HAND, :] + rng.normal(0, 0.025, (count, 1, 2, 4, 2)) + 0.04 * _OUTWARD * (1, 0)
    on_hand += rng.normal(0, 0.015, (count, frames, 2, 1, 2))
    shoulder, wrist = rigid[..., :1, :], on_hand[..., :1, :]
    # The elbow hangs below the shoulder, and is drawn after the wrist and away from the fingers.
    hanging = shoulder + _OUTWARD * rng.normal((0.32, 0.92), 0.08, (count, 1, 1, 1, 2))
    behind_hand = wrist + 2 * (wrist - hands[..., 9:10, :])
    elbow = hanging + rng.uniform(0.1, 0.45, (count, 1, 1, 1, 1)) * np.minimum(behind_hand - hanging, (9, 0.2))
    pose = np.concatenate([shoulder, elbow, on_hand, rigid[..., 1:, :]], 3)
    return pose.astype(np.float32) + 0.003 * rng.standard_normal(pose.shape, np.float32)


def _losses(wrists: Array, knuckles: Array, rng: Generator) -> Array:
    """[clips, time, 2]: where a hand is below the picture, too fast, behind the other, or simply missed."""
    count, frames = wrists.shape[:2]
    top = np.minimum(wrists[..., 1], knuckles[..., 1])
    bottom = np.maximum(rng.uniform(1.1, 2.2, (count, 1, 1)), np.quantile(top[..., :1], 0.4, 1, keepdims=True) + 0.25)
    speed = np.linalg.norm(np.gradient(wrists, axis=1), axis=-1)
    overlap = np.linalg.norm(knuckles[:, :, :1] - knuckles[:, :, 1:], axis=-1) < 0.25
    risk = rng.random((count, 1, 2)) ** 3 * (0.12 + 2.5 * speed + 0.55 * overlap)
    runs = np.repeat(rng.random((count, frames // 4 + 1, 2)), 4, 1)[:, rng.integers(4) :][:, :frames]
    # A hand under the other one is often never found.
    is_hidden = (rng.random((count, 1, 1)) < 0.1) & (np.arange(2) == 1)
    return is_hidden | (top > bottom) | (runs < risk) | (rng.random(risk.shape) < risk / 4)
