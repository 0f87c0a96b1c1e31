"""Made-up signs as different people would make them: from rest, through the sign, and back.

Arrays are [clips, time, ...], in the coordinates of `lexicon`. The left hand is a mirrored right one.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from encoder.hand_shapes import BENDS, LIMP, SIDEWAYS, THUMB, TOUCH, Array, hand_points
from encoder.lexicon import ALTERNATES, BACK, BASE, DOWN, FOLLOWS, FORWARD, IN, RESTS, Lexicon, axes_of, rotations

FRAMES = 32
MIRRORED = np.array([-1, 1, 1], np.float32)
_PALM, _THUMB_TIP, _FINGERTIPS = [0, 5, 9, 17], 4, [8, 12, 16, 20]


@dataclass(frozen=True)
class Motion:
    """A hand over time. `anchor` is the point of the hand, in its own frame, that is at `place`."""

    shape: Array
    orientation: Array
    place: Array
    anchor: Array


def perform(signs: Lexicon, rng: Generator, is_still: Array, dwell: float = 1.0) -> Array:
    """Both hands' points [clips, FRAMES, 2, 21, 3], the right first.

    Args:
        signs: What to sign in each clip.
        rng: The source of random numbers.
        is_still: The clips that have no rise or fall.
        dwell: Scales the time between the rise and the fall.
    """
    count = len(signs.role)
    raised, clock = _timing(count, rng, dwell)
    raised[is_still] = 1
    repeats = np.where(signs.repeats > 1, rng.choice([1, 2, 3, 4], count, p=[0.1, 0.52, 0.3, 0.08]), 1)
    repeats = (repeats + (signs.repeats == 1) * (rng.random(count) < 0.06))[:, None]
    # Both hands share a person's habits, and each also has its own.
    habits = _Habits.draw(count, rng)
    right = _stroke(signs, clock, repeats, 0 * clock, habits, rng)
    left = _stroke(signs, clock, repeats, 0 * clock + (signs.role == ALTERNATES)[:, None], habits, rng)
    travel = left.place - left.place.mean(1, keepdims=True)
    left.place[..., 0] -= 2 * travel[..., 0] * (signs.role == FOLLOWS)[:, None]

    is_base = signs.role == BASE
    base_place = (signs.place + signs.base_offset + habits.shift + rng.normal(0, 0.035, (count, 3))) * MIRRORED
    base_orientation = signs.base_orientation @ rotations(rng.normal(0, 0.3, (count, 3)))
    base: tuple[Array, ...] = (
        _accented(signs.base_shape, rng),
        base_orientation,
        base_place + _drift(count, 0.02, rng)[:, 0],
    )
    for values, held in zip((left.shape, left.orientation, left.place), base, strict=True):
        values[is_base] = held[is_base, None]
    left.anchor[is_base] = (0, 0.8, 0)

    # People sometimes make a two-handed sign with one hand.
    left_signs = (signs.role != RESTS) & (is_base | (rng.random(count) > 0.05))
    size = rng.uniform(0.24, 0.33, (count, 1, 1, 1)).astype(np.float32)
    resting = _rest(count, rng)
    in_sentence = rng.random((2, count, 1)) < 0.15
    in_sentence[1] |= in_sentence[0] & (rng.random((count, 1)) < 0.7)
    points = (
        _points(right, _between_signs(right, resting, in_sentence), raised, size),
        _points(
            left, _between_signs(left, resting, in_sentence & left_signs[:, None]), raised * left_signs[:, None], size
        ),
    )
    return np.stack([points[0], points[1] * MIRRORED], 2)


@dataclass(frozen=True)
class _Habits:
    shift: Array
    reach: Array
    tilt: Array
    vigour: Array

    @classmethod
    def draw(cls, count: int, rng: Generator) -> "_Habits":
        reach = np.exp(rng.normal(0, 0.3, (count, 1, 1))) * rotations(rng.normal(0, 0.22, (count, 3)))
        vigour = np.clip(rng.normal(0.95, 0.25, (count, 1)), 0.3, 1.4)
        return cls(rng.normal(0, 1, (count, 3)) * (0.09, 0.14, 0.1), reach, rng.normal(0, 0.28, (count, 3)), vigour)


def _timing(count: int, rng: Generator, dwell: float) -> tuple[Array, Array]:
    """How far the hands have risen, and how far the sign has got, both from 0 to 1."""
    # The rise, a wait, the sign, a hold and the fall.
    spans = rng.uniform([0.1, 0, 0.5, 0, 0.1], [0.5, 0.1, 1, 0.45, 0.6], (count, 5)) * (1, dwell, dwell, dwell, 1)
    edges = np.concatenate([np.zeros((count, 1)), spans.cumsum(1)], 1)[..., None]
    # Some clips are cut close to the sign.
    cuts = np.minimum(rng.uniform(0, 1.5, (2, count, 1)), 1.15) * (rng.random((count, 1)) < 0.35)
    start, end = cuts[0] * edges[:, 1], edges[:, 5] - cuts[1] * (edges[:, 5] - edges[:, 4])
    time = start + (end - start) * np.linspace(0, 1, FRAMES)

    def progress(step: int) -> Array:
        return np.clip((time - edges[:, step]) / (edges[:, step + 1] - edges[:, step]), 0, 1)

    return _eased(progress(0)) * (1 - _eased(progress(4))), progress(2) ** np.exp(rng.normal(0, 0.2, (count, 1)))


def _stroke(signs: Lexicon, clock: Array, repeats: Array, lag: Array, habits: _Habits, rng: Generator) -> Motion:
    count = len(clock)
    phase = (1 - np.cos(np.pi * (clock * (2 * repeats - 1) + lag))) / 2
    angle = np.pi * (2 * clock * repeats + lag)
    path = (phase - signs.arrives[:, None])[..., None] * signs.stroke[:, None]
    path += np.sin(np.pi * phase)[..., None] * signs.arc[:, None]
    path += np.stack([np.sin(angle), np.cos(angle)], -1) @ signs.circle
    # A place on the body varies less than one in the air.
    freedom = np.clip(signs.place[:, 2:] + 0.6 * signs.place[:, 1:2] + 0.2, 0.4, 1.2)
    place = signs.place + (habits.shift + rng.normal(0, 0.03, (count, 3))) * freedom
    place = place[:, None] + path @ habits.reach + _drift(count, 0.02, rng)

    first, last = signs.shapes[:, 0], signs.shapes[:, 1]
    change = (phase * np.minimum(habits.vigour + 0.1, 1)).astype(np.float32)
    shape = _accented(first, rng)[:, None] + change[..., None] * (last - first)[:, None]
    shape[..., :12:3] += 0.4 * np.sin(2.5 * angle[..., None] + np.arange(4) * 1.5) * signs.wiggles[:, None, None]
    # The hand also swings a little with the arm, in a way that differs from person to person.
    turn = signs.turn * habits.vigour + rng.normal(0, 0.2, (count, 3)) * ~signs.is_held[:, None]
    orientation = signs.orientation @ rotations(habits.tilt + rng.normal(0, 0.1, (count, 3)))
    orientation = rotations((phase[..., None] - 0.4) * turn[:, None] + _drift(count, 0.09, rng)) @ orientation[:, None]

    points = hand_points(np.where(signs.arrives[:, None], last, first))
    tips = points[:, _FINGERTIPS]
    farthest = tips[np.arange(count), np.linalg.norm(tips, axis=-1).argmax(1)]
    anchor = signs.contact[:, None] @ np.stack([points[:, _PALM].mean(1), points[:, _THUMB_TIP], farthest], 1)
    return Motion(shape, orientation, place, anchor)


def _accented(shapes: Array, rng: Generator) -> Array:
    """A shape as one person holds it: a little limp, with the knuckles and the thumb where they find it easiest."""
    count = len(shapes)
    shapes = shapes + (LIMP - shapes) * rng.uniform(0, 0.65, (count, 1)) ** 2
    shapes[:, BENDS] += rng.normal(0, 0.08, (count, 12))
    shapes[:, :12:3] += rng.normal(0.04, 0.22, (count, 1)) * (shapes[:, :12:3] < 1.1)
    shapes[:, SIDEWAYS] += rng.normal(0, 0.03, (count, 4)) + rng.normal(0, 0.06, (count, 1)) * (1, 0, -0.7, -1.7)
    shapes[:, THUMB] += np.tile(rng.normal(0, (0.22, 0.1, 0.14), (count, 3)), 3) + rng.normal(0, 0.08, (count, 9))
    shapes[:, TOUCH] *= rng.uniform(0.75, 1.1, (count, 1))
    return shapes.astype(np.float32)


def _rest(count: int, rng: Generator) -> Motion:
    """Hanging at the side, or held in front of the belly."""
    in_front = rng.random((count, 1)) < 0.22
    place = np.where(in_front, (-0.1, 1.5, 0.4), (-0.6, 2.4, 0.2)) + rng.normal(0, (0.1, 0.2, 0.1), (count, 3))
    fingers = np.where(in_front, IN + (FORWARD + DOWN) / 2, DOWN + FORWARD / 2) + rng.normal(0, 0.25, (count, 3))
    palm = np.where(in_front, BACK + DOWN / 3, IN + BACK) + rng.normal(0, 0.3, (count, 3))
    shape = _accented(np.tile(LIMP, (count, 1)), rng)
    shape[:, BENDS] *= rng.uniform(0.6, 2.2, (count, 1))
    place = place[:, None] + _drift(count, 0.015, rng)
    return Motion(shape[:, None], axes_of(fingers, palm)[:, None], place, np.zeros((count, 1, 3)))


def _between_signs(signing: Motion, resting: Motion, in_sentence: Array) -> Motion:
    """Where a hand comes from and goes to: its rest or, where `in_sentence` [2, clips, 1], another clip's posture."""

    def ends(name: str) -> Array:
        signed, rest = getattr(signing, name), getattr(resting, name)
        before, after = (
            np.where(chosen.reshape(-1, *[1] * (rest.ndim - 1)), np.roll(signed[:, moment, None], shift, 0), rest)
            for chosen, moment, shift in zip(in_sentence, (-1, 0), (2, 4), strict=True)
        )
        share = _eased(np.clip(np.linspace(-2, 3, FRAMES, dtype=np.float32), 0, 1))
        return before + (after - before) * share.reshape(-1, *[1] * (rest.ndim - 2))

    return Motion(ends("shape"), ends("orientation"), ends("place"), resting.anchor)


def _points(signing: Motion, resting: Motion, raised: Array, size: Array) -> Array:
    # The hand takes its shape early in the rise.
    height, formed = raised[..., None], np.sqrt(raised, dtype=np.float32)[..., None]
    shape = resting.shape + (signing.shape - resting.shape) * formed
    axes = resting.orientation + (signing.orientation - resting.orientation) * height[..., None]
    orientation = axes_of(axes[..., 1, :] + FORWARD * height * (1 - height) * 2, axes[..., 2, :])
    place = resting.place + (signing.place - resting.place) * height
    # Nearer the camera, a hand looks larger.
    scale = size * (1 + 0.25 * place[..., 2:, None])
    local = hand_points(shape) - signing.anchor[:, None].astype(np.float32)
    return local @ (orientation * scale).astype(np.float32) + place[..., None, :].astype(np.float32)


def _drift(count: int, size: float, rng: Generator) -> Array:
    """A slow wander, [count, FRAMES, 3]."""
    waves = np.sin(np.linspace(0, np.pi, FRAMES)[:, None] * (1, 2, 3) + rng.uniform(0, np.pi, (count, 1, 3)))
    return waves @ rng.normal(0, size / 1.2, (count, 3, 3))


def _eased(progress: Array) -> Array:
    return progress * progress * (3 - 2 * progress)
