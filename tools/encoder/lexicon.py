"""Made-up signs, drawn from the shapes, orientations, places and movements that real ones consist of.

Lengths are in shoulder widths from the nose of a right-handed signer. x runs to the signer's left, y down, and z
towards the camera.
"""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from encoder.hand_shapes import BENDS, CHANGES, FREQUENCIES, LIMP, NAMES, SHAPES, Array

# What the other hand does. With BASE it holds still, and the signing hand acts on it.
RESTS, MIRRORS, ALTERNATES, FOLLOWS, BASE = range(5)
_ROLE_FREQUENCIES = (50, 22, 6, 3, 19)

IN, DOWN, FORWARD = np.eye(3)
OUT, UP, BACK = -IN, -DOWN, -FORWARD
# Where the fingers point, where the palm faces, and how common that is.
_ORIENTATIONS = (
    (UP, FORWARD, 5),
    (UP, IN, 5),
    (UP, BACK, 3),
    (UP + IN, BACK, 4),
    (UP + IN, FORWARD + DOWN, 2),
    (UP + FORWARD, IN, 3),
    (UP + FORWARD, FORWARD + DOWN, 3),
    (IN, BACK, 5),
    (IN, DOWN, 3),
    (IN + FORWARD, DOWN, 3),
    (IN + FORWARD, UP, 2),
    (IN + FORWARD, IN + BACK, 3),
    (FORWARD, IN, 3),
    (FORWARD, DOWN, 2),
    (FORWARD, UP, 2),
    (DOWN + IN, BACK, 1),
    (UP + BACK + IN, IN + BACK + DOWN, 2),
)
_BASE_ORIENTATIONS = ((IN + FORWARD, UP, 5), (IN, DOWN, 4), (IN + FORWARD, IN + BACK, 4), (IN, BACK, 2), (UP, IN, 2))
_BASE_SHAPES = {"flat": 5, "open flat": 5, "s": 3, "1": 2, "c": 1, "5": 1, "o": 0.5, "a": 0.5}
# The place, its spread from sign to sign, and how common it is for one hand and for two.
_PLACES = (
    ((-0.35, 0.7, 0.6), 0.15, 14, 14),  # in front of the shoulder
    ((-0.25, 1.0, 0.6), 0.12, 5, 22),  # in front of the chest
    ((-0.05, 0.85, 0.6), 0.12, 1, 26),  # where the hands meet
    ((-0.55, 0.3, 0.4), 0.13, 9, 5),  # beside the neck
    ((0.0, 0.9, 0.1), 0.12, 7, 4),  # the chest
    ((0.3, 0.7, 0.1), 0.1, 4, 3),  # the other shoulder
    ((-0.3, 0.75, 0.1), 0.1, 2, 6),  # the near shoulder
    ((-0.2, 1.35, 0.2), 0.12, 2, 3),  # the belly
    ((0.0, 0.27, 0.2), 0.04, 14, 2),  # the chin
    ((0.0, 0.13, 0.2), 0.03, 7, 1),  # the mouth
    ((0.0, 0.0, 0.2), 0.03, 4, 1),  # the nose
    ((-0.15, 0.12, 0.15), 0.05, 9, 2),  # the cheek
    ((-0.25, -0.03, 0.0), 0.04, 4, 2),  # the ear
    ((-0.18, -0.2, 0.1), 0.05, 9, 4),  # the temple
    ((0.0, -0.25, 0.2), 0.05, 6, 1),  # the forehead
    ((0.0, 0.45, 0.1), 0.04, 2, 0),  # the neck
)
_DIRECTIONS = (
    (DOWN, 6),
    (UP, 2),
    (FORWARD + DOWN / 3, 5),
    (BACK, 2),
    (OUT, 4),
    (IN, 2),
    (DOWN + OUT, 2),
    (DOWN + IN, 1),
    (FORWARD + OUT, 2),
    (UP + OUT, 1),
)


@dataclass(frozen=True)
class Lexicon:
    """A row for each sign. A sign goes from its start to its end, `repeats` times."""

    role: NDArray[np.int_]
    base_shape: Array
    base_orientation: Array
    base_offset: Array  # from `place`
    shapes: Array  # at the start and the end
    wiggles: NDArray[np.bool_]
    orientation: Array  # its rows are the hand's three axes
    turn: Array  # a rotation vector in the hand's frame
    place: Array
    contact: Array  # the point of the hand that is at `place`, as weights on its palm, thumb and farthest fingertip
    stroke: Array
    arrives: NDArray[np.bool_]  # whether the stroke ends at `place`, or starts there
    arc: Array  # the bulge of the stroke
    circle: Array  # two radii, of a circle or of a zigzag
    repeats: NDArray[np.int_]
    is_held: NDArray[np.bool_]  # a shape with no movement, like most letters

    def take(self, rows: NDArray[np.int_]) -> "Lexicon":
        return Lexicon(*(getattr(self, field.name)[rows] for field in fields(self)))


def make_gestures(count: int, rng: Generator) -> Lexicon:
    """Postures that a hand only passes through, on its way up and down or from one sign to the next."""
    role = _pick(rng, (RESTS, MIRRORS, BASE), (6, 3, 1), count)
    signs, postures = _draw(role, np.zeros(count, bool), rng), _draw(role, np.ones(count, bool), rng)
    limpness = np.minimum(rng.uniform(0, 1.5, (count, 1, 1)), 1)
    place = signs.place + DOWN * rng.exponential(0.2, (count, 1))
    return replace(postures, shapes=postures.shapes + (LIMP - postures.shapes) * limpness, place=place)


_ASPECTS = (("shapes", "wiggles"), ("orientation",), ("place",), ("stroke", "arc", "circle", "turn", "repeats"))
# Real signs have variants. These are the fields in which two people's versions differ, and how often.
_VARIANTS: dict[tuple[str, ...], float] = {
    ("stroke", "arc", "circle", "arrives"): 0.06,
    ("turn",): 0.08,
    ("orientation",): 0.04,
    ("base_shape", "base_orientation"): 0.1,
}


def make_pairs(count: int, rng: Generator) -> Lexicon:
    """An even `count` of signs, each in two rows, as two people know it.

    Each sign of the second half differs from one of the first in only one or two aspects.
    """
    role = _pick(rng, range(5), _ROLE_FREQUENCIES, count // 2)
    is_held = (role == RESTS) & (rng.random(count // 2) < 0.2)
    signs = _draw(role, is_held, rng).take(np.tile(np.arange(count // 2), 2))
    # Held shapes must differ in shape, because a photograph shows no place.
    changed = np.where(signs.is_held, 0, rng.integers(len(_ASPECTS), size=(2, count)))
    is_twin = np.arange(count) >= count // 2
    _redraw(signs, {names: is_twin & (changed == number).any(0) for number, names in enumerate(_ASPECTS)}, rng)
    pairs = signs.take(np.repeat(np.arange(count), 2))
    may_vary = (np.arange(2 * count) % 2 == 1) & ~pairs.is_held
    _redraw(pairs, {names: may_vary & (rng.random(2 * count) < share) for names, share in _VARIANTS.items()}, rng)
    return pairs


def _redraw(signs: Lexicon, rows_by_fields: dict[tuple[str, ...], NDArray[np.bool_]], rng: Generator) -> None:
    others = _draw(signs.role, signs.is_held, rng)
    for names, rows in rows_by_fields.items():
        for name in names:
            getattr(signs, name)[rows] = getattr(others, name)[rows]


def _draw(role: NDArray[np.int_], is_held: NDArray[np.bool_], rng: Generator) -> Lexicon:
    count, moves = len(role), ~is_held

    def chance(probability: float) -> NDArray[np.bool_]:
        return rng.random(count) < probability

    def sizes(low: float, high: float) -> Array:
        return rng.uniform(low, high, (count, 1))

    shapes = np.repeat(_pick(rng, range(len(SHAPES)), FREQUENCIES, count)[:, None], 2, 1)
    shapes[is_held] = rng.integers(len(SHAPES) - 1, size=(is_held.sum(), 1))
    changes = chance(0.27) & moves
    shapes[changes] = rng.permuted(rng.choice(CHANGES, changes.sum()), axis=1)
    is_unrelated = chance(0.04) & moves
    shapes[is_unrelated, 1] = _pick(rng, range(len(SHAPES)), FREQUENCIES, is_unrelated.sum())
    base_shape = _pick(rng, list(map(NAMES.index, _BASE_SHAPES)), list(_BASE_SHAPES.values()), count)
    angles = SHAPES[shapes]
    angles[..., BENDS] += rng.normal(0, 0.06, (count, 1, 12))

    centres, spreads, for_one, for_two = map(np.array, zip(*_PLACES, strict=True))
    kinds = np.where(role == RESTS, *(_pick(rng, range(len(_PLACES)), each, count) for each in (for_one, for_two)))
    kinds = np.where(is_held, 0, np.where((role == BASE) & chance(0.9), 2, kinds))

    repeats = np.where(chance(0.42), 1, 2)
    has_circle, turns = chance(0.15) & moves, chance(0.33) & moves
    travels = (chance(0.4) | ~(has_circle | turns | changes)) & moves
    headings, frequencies = zip(*_DIRECTIONS, strict=True)
    directions = _pick(rng, headings, frequencies, count) + rng.normal(0, 0.25, (count, 3))
    length = np.where(repeats[:, None] > 1, sizes(0.1, 0.35), sizes(0.2, 0.75))
    plane = np.eye(3)[rng.permuted(np.tile(range(3), (count, 1)), axis=1)[:, :2]]
    radii = rng.choice([-1, 1], (count, 2)) * sizes(0.05, 0.18) * np.stack([np.ones(count), chance(0.75)], 1)
    axes = _pick(rng, [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)], (4, 2, 3, 3, 2, 2), count)
    degrees = sizes(30, 80) * np.where(axes[:, 1:2], np.where(repeats[:, None] > 1, 1.2, 2.0), 1)
    return Lexicon(
        role=role,
        base_shape=np.where(chance(0.4)[:, None], angles[:, 0], SHAPES[base_shape]),
        base_orientation=_orientations(_BASE_ORIENTATIONS, count, rng),
        base_offset=rng.normal((0.03, 0.08, 0), (0.07, 0.07, 0.05), (count, 3)) + chance(0.15)[:, None] * OUT * 0.35,
        shapes=angles,
        wiggles=chance(0.04) & moves,
        orientation=_orientations(_ORIENTATIONS, count, rng),
        turn=axes * np.radians(degrees) * turns[:, None],
        place=centres[kinds] + OUT * 0.06 + rng.normal(0, spreads[kinds, None], (count, 3)),
        contact=np.eye(3)[_pick(rng, range(3), (3, 1.5, 5), count)],
        stroke=_unit(directions) * length * travels[:, None],
        arrives=chance(0.45),
        arc=rng.normal(0, 0.35, (count, 3)) * length * (travels & chance(0.4))[:, None],
        circle=plane * (radii * has_circle[:, None])[..., None],
        repeats=repeats,
        is_held=is_held,
    )


def _orientations(table: Any, count: int, rng: Generator) -> Array:
    fingers, palms, frequencies = map(np.array, zip(*table, strict=True))
    rows = _pick(rng, range(len(table)), frequencies, count)
    return axes_of(fingers[rows], palms[rows]) @ rotations(rng.normal(0, 0.22, (count, 3)))


def axes_of(fingers: Array, palms: Array) -> Array:
    """Orientations [..., 3, 3] of a right hand, from roughly where its fingers point and its palm faces."""
    fingers = _unit(fingers)
    thumbs = _unit(np.cross(palms, fingers))
    return np.stack([thumbs, fingers, np.cross(fingers, thumbs)], -2)


def rotations(vectors: Array) -> Array:
    """Matrices [..., 3, 3] for rotation vectors [..., 3]."""
    return Rotation.from_rotvec(vectors.reshape(-1, 3)).as_matrix().reshape(*vectors.shape, 3).astype(np.float32)


def _unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def _pick(rng: Generator, options: ArrayLike, frequencies: ArrayLike, count: int) -> NDArray[Any]:
    return rng.choice(np.array(options), count, p=np.divide(frequencies, np.sum(frequencies)))
