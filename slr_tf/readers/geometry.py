"""Finding the pose, the face and each hand among an array's values, by the shape of a body."""

import math
from collections.abc import Callable, Collection
from operator import sub
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from slr_tf.core.landmarks import LEFT_HAND, OUTER_LIPS
from slr_tf.readers.body import EARS, HEAD, SHOULDERS, WRISTS

HANDS = ("left_hand", "right_hand")
_FRAMES_LOOKED_AT = 16
# A hand is at a wrist within this many shoulder widths, and plainly so if the other wrist is as much further.
_AT_WRIST = 0.3
# Trackers and data sets put a lone hand in the wrong slot at times. So it takes this many sightings to prove the
# sides, or a few of each hand.
_SIGHTINGS, _SIGHTINGS_OF_EACH = 10, 2
_LIPS = np.array(OUTER_LIPS)
_FINGER_POINTS = len(LEFT_HAND) - 1


class Block(NamedTuple):
    """Where a part lies among a frame's values."""

    start: int
    points: int
    axes: int

    def of(self, values: NDArray) -> NDArray:
        """A view [..., points, axes] of [..., values]."""
        start, points, axes = self
        return values[..., start : start + points * axes].reshape(*values.shape[:-1], points, axes)


Arrangement = dict[str, Block]
# A hand in one frame: its name, and its distances to its own wrist and to the other, in shoulder widths.
_Sighting = tuple[str, float, float]


class _Fit(NamedTuple):
    """How well an arrangement explains an array. An earlier field outweighs all later ones."""

    has_body: bool
    has_lips: bool
    hands_at_wrists: int  # at either wrist
    is_all_hands: bool  # but for a point or two
    parts_are_whole: bool


class Geometry:
    """The evidence in an array [frames, values] for each of some `arrangements`."""

    def __init__(self, values: NDArray, arrangements: Collection[Arrangement]) -> None:
        self._values, self._arrangements = values, arrangements
        self._verdicts: dict[Block, bool] = {}
        self._seen: dict[Block, NDArray[np.bool_]] = {}

    def parts(self, arrangement: Arrangement) -> dict[str, NDArray]:
        return {name: block.of(self._values) for name, block in arrangement.items()}

    def confirms(self, expected: Arrangement) -> bool:
        """A look at the middle frame, which spares most clips the comparison of every arrangement."""
        if not len(self._values) or len(self._arrangements) == 1:
            return True
        frame = self._values[len(self._values) // 2]
        face, pose = expected.get("face"), expected.get("pose")
        has_face = not face or _are_lips(face.of(frame)) or not self._could_hold_another_part(face)
        has_face = has_face or bool(face and self._mostly(_are_lips, face))
        if has_face and pose and _is_body(pose.of(frame)):
            distances = self._distances(expected, frame) or self._sampled_distances(expected, 2)
            return all(own <= other for _, own, other in distances) or not self._hands_are_swapped(expected)
        tests = {"pose": _is_body} if has_face else {"pose": _is_body, "face": _are_lips}
        for name, test in tests.items():
            others = {each[name] for each in self._arrangements if name in each} - {expected.get(name)}
            if any(test(block.of(frame)) for block in others):
                return False
        if has_face and not (pose and self._could_hold_another_part(pose)):
            return True
        # Hands that have strayed into the face's or the pose's place would leave it mostly empty.
        counts = {name: int(_is_seen(block.of(frame))[1:].sum()) for name, block in expected.items()}
        is_filled = (has_face or counts["face"] > 4 * _FINGER_POINTS) and counts.get("pose", 0) > _FINGER_POINTS + 2
        return is_filled and _FINGER_POINTS in map(counts.get, HANDS) and not self._hands_are_swapped(expected)

    def best(self, expected: Arrangement | None) -> list[Arrangement]:
        """The arrangements that explain the array equally well, and better than the rest."""
        fits = list(map(self._fit, self._arrangements))
        top = max(fits)
        best = [each for each, fit in zip(self._arrangements, fits, strict=True) if fit == top]
        if not top.has_body or (expected and expected in best and not self._hands_are_swapped(expected)):
            return best
        votes = [_votes(self._sampled_distances(each)) for each in best]
        return [each for each, (own, other) in zip(best, votes, strict=True) if own > 2 * other] or best

    def read_alike(self, arrangements: list[Arrangement]) -> bool:
        """Whether they differ only in where they put parts that are missing throughout."""
        shown = [{name: block for name, block in each.items() if self._seen_in(block).any()} for each in arrangements]
        return all(each == shown[0] for each in shown)

    def recognises(self, arrangement: Arrangement) -> bool:
        """Whether it finds a body or lips, or there is nothing to find."""
        fit = self._fit(arrangement)
        return fit.has_body or fit.has_lips or not any(self._seen_in(block).any() for block in arrangement.values())

    def has_hands_on_arms(self, arrangement: Arrangement) -> bool:
        """Whether a hand is mostly nearer to its wrist in the pose than it is wide. This needs no head or shoulders."""
        parts = self.parts(arrangement)
        if "pose" not in parts:
            return False
        for side, name in enumerate(HANDS):
            if name in parts and (seen := _is_seen(parts[name]).all(1)).any():
                hand, wrist = parts[name][seen, :, :2], parts["pose"][seen, WRISTS.start + side, :2]
                if np.mean(np.abs(hand[:, 0] - wrist).max(1) < np.ptp(hand, 1).max(1)) > 0.5:
                    return True
        return False

    def proves_sides(self, arrangement: Arrangement) -> bool:
        return _prove_sides(self._sampled_distances(arrangement))

    def _fit(self, arrangement: Arrangement) -> _Fit:
        has_body = "pose" in arrangement and self._mostly(_is_body, arrangement["pose"])
        has_lips = "face" in arrangement and self._mostly(_are_lips, arrangement["face"])
        distances = self._sampled_distances(arrangement) if has_body else []
        near = [[min(own, other) < _AT_WRIST for name, own, other in distances if name == hand] for hand in HANDS]
        # The rest of the array, once the body is accounted for.
        seen = {name: self._seen_in(block) for name, block in arrangement.items() if name != "pose" or not has_body}
        whole = [name for name, each in seen.items() if (each.all(1) == each.any(1)).all()]
        counts = {name: np.count_nonzero(each.any(0)) for name, each in seen.items()}
        is_all_hands = bool(sum(counts[name] for name in whole if name in HANDS) > 0.9 * sum(counts.values()))
        at_wrists = sum(2 * sum(each) > len(each) for each in near)
        return _Fit(has_body, has_lips, at_wrists, is_all_hands, len(whole) == len(seen))

    def _mostly(self, test: Callable[[NDArray], bool], block: Block) -> bool:
        if block not in self._verdicts:
            frames = block.of(self._values[_spread(self._seen_in(block).any(1))])
            self._verdicts[block] = 2 * sum(map(test, frames)) > len(frames)
        return self._verdicts[block]

    def _seen_in(self, block: Block) -> NDArray[np.bool_]:
        if block not in self._seen:
            seen = self._seen[block] = _is_seen(block.of(self._values))
            seen[:, 0] |= seen[:, 1]  # it may be a wrist at 0
        return self._seen[block]

    def _could_hold_another_part(self, block: Block) -> bool:
        """Whether it shows more than a point or two. Any other part would fill a run of 12 or more."""
        return int(np.count_nonzero(np.fmax.reduce(np.abs(block.of(self._values)[:, ::6, 0])) > 0)) > 1

    def _hands_are_swapped(self, arrangement: Arrangement) -> bool:
        return _prove_sides([(name, other, own) for name, own, other in self._sampled_distances(arrangement)])

    def _sampled_distances(self, arrangement: Arrangement, most: int = _FRAMES_LOOKED_AT) -> list[_Sighting]:
        """Those of some frames that show a hand."""
        starts = [arrangement[name].start for name in HANDS if name in arrangement]
        frames = _spread((np.abs(self._values[:, starts]) > 0).any(1), most)
        return [each for at in frames for each in self._distances(arrangement, self._values[at])]

    @staticmethod
    def _distances(arrangement: Arrangement, frame: NDArray) -> list[_Sighting]:
        """Of each hand that the frame shows."""
        if "pose" not in arrangement:
            return []
        arms = arrangement["pose"].of(frame)[SHOULDERS.start : WRISTS.stop, :2]
        left, right, *_, left_wrist, right_wrist = arms.tolist()
        width, found = math.dist(left, right) or math.nan, []
        for name, own, other in zip(HANDS, (left_wrist, right_wrist), (right_wrist, left_wrist), strict=True):
            if (block := arrangement.get(name)) and abs(frame.item(block.start)) > 0:
                wrist = frame.item(block.start), frame.item(block.start + 1)
                found.append((name, math.dist(wrist, own) / width, math.dist(wrist, other) / width))
        return found


def _votes(distances: list[_Sighting]) -> tuple[int, int]:
    """How often a hand is plainly at its own wrist, and how often at the other."""
    at_own = sum(own < _AT_WRIST < other - own for _, own, other in distances)
    return at_own, sum(other < _AT_WRIST < own - other for _, own, other in distances)


def _prove_sides(distances: list[_Sighting]) -> bool:
    own, other = _votes(distances)
    fewest = min(_votes([each for each in distances if each[0] == hand])[0] for hand in HANDS)
    return own > 3 * other and (own >= _SIGHTINGS or fewest >= _SIGHTINGS_OF_EACH)


def _spread(flags: ArrayLike, most: int = _FRAMES_LOOKED_AT) -> list[int]:
    """Positions of at most `most` true flags, spread evenly."""
    places = np.flatnonzero(flags).tolist()
    count = min(len(places), most)
    return [places[(2 * at + 1) * len(places) // (2 * count)] for at in range(count)]


def _is_seen(part: NDArray) -> NDArray[np.bool_]:
    return (np.abs(part[..., 0]) > 0) | (np.abs(part[..., 1]) > 0)


def _is_body(pose: NDArray) -> bool:
    """Whether there are shoulders, with a small head or none above them. NaN fails every comparison."""
    points = pose[: SHOULDERS.stop, :2].tolist()
    (left, left_y), (right, right_y) = points[SHOULDERS]
    width, middle, level = left - right, (left + right) / 2, (left_y + right_y) / 2
    if not (abs(width) > 0.05 and abs(left_y - right_y) < abs(width) / 2):
        return False
    if not any(abs(x) > 0 for x, _ in points[HEAD]):  # as in a reduced .pose file
        return True
    (left_ear, _), (right_ear, _) = points[EARS]
    drops = [level - y for _, y in points[HEAD]]
    is_between = all(abs(x - middle) < abs(width) / 2 for x, _ in points[HEAD])
    return 0.2 < (left_ear - right_ear) / width < 0.7 and is_between and min(drops) > max(drops) / 3 > 0


def _are_lips(face: NDArray) -> bool:
    """Whether the outer lips go once round a mouth. Any other points of a face zigzag."""
    xs, ys, *_ = face.take(_LIPS, 0).T.tolist()
    if not abs(xs[0]) > 0:
        return False
    path = sum(map(abs, map(sub, xs + ys, xs[1:] + xs[:1] + ys[1:] + ys[:1])))
    return all(xs) and path < 1.3 * 2 * (max(xs) - min(xs) + max(ys) - min(ys))
