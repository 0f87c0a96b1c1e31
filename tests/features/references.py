"""What the columns of the default recipes' features mean, in plain NumPy, for one clip [frames, 543, 3].

The indices and constants are repeated on purpose. Where the layers multiply by masks, these branch and use NaN.
"""

from itertools import combinations

import numpy as np

LEFT, RIGHT = np.r_[468:489], np.r_[522:543]
NOSE, LEFT_WRIST, RIGHT_WRIST = 489, 504, 505
# Shoulder, elbow, wrist, little finger, index finger, thumb, eye, ear, mouth and nose; right side first.
SIDE_POSE = 489 + np.array([[12, 14, 16, 18, 20, 22, 5, 8, 10, 0], [11, 13, 15, 17, 19, 21, 2, 7, 9, 0]])
SHOULDER, ELBOW, WRIST, EYE, EAR, MOUTH, TIP_OF_NOSE = 0, 1, 2, 6, 7, 8, 9
RIGID = [SHOULDER, EYE, EAR, MOUTH, TIP_OF_NOSE]
OUTER_LIPS = [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146]
BONES = [(0 if tip % 4 == 1 else tip - 1, tip) for tip in range(1, 21)]


def norm(vectors):
    return np.linalg.norm(vectors, axis=-1)


def change(values):
    return np.diff(values, axis=0, prepend=np.nan)


def average(values, weights, axis=0):
    weights = np.broadcast_to(weights, values.shape) * ~np.isnan(values)
    return np.nansum(values * weights, axis) / np.maximum(weights.sum(axis), 1e-30)


def bystanders(clip):
    """[frames, left and right]: the hand is more than four hand radii from both wrists of the pose."""
    hands = clip[:, [LEFT, RIGHT], :2]
    radius = np.sqrt(np.nanmean(hands.var(2).sum(-1)))
    return norm(hands[:, :, :1] - clip[:, None, [LEFT_WRIST, RIGHT_WRIST], :2]).min(-1) > 4 * radius


def left_leads(left, right, together, weights=(1, 1)):
    seen = ~np.isnan([left[:, 0, 0], right[:, 0, 0]])
    moves = [
        np.nansum(np.abs(hand - np.nanmean(hand, 0)).sum((1, 2)) * weight)
        for hand, weight in zip((left, right), weights, strict=True)
    ]
    if seen.all(0).sum() > together * seen.any(0).sum() and max(moves) > 1.05 * min(moves):
        return moves[0] > moves[1]
    return seen[0].sum() > seen[1].sum()


def hand_blocks(clip):
    """The blocks of `HandFeatures` by name, each [frames, ...]."""
    lead, other, lips, arms = clip[:, RIGHT], clip[:, LEFT], clip[:, OUTER_LIPS, :2], clip[:, [500, 501, 502, 503], :2]
    if left_leads(other - other[:, :1], lead - lead[:, :1], 0.2, np.where(bystanders(clip).T, 0.2, 1)):
        lead, other = other * (-1, 1, 1), lead * (-1, 1, 1)
        lips, arms = lips[:, (10 - np.arange(20)) % 20] * (-1, 1), arms[:, [1, 0, 3, 2]] * (-1, 1)
    y = lead[:, 0, 1] / np.sqrt(2 * np.nanmean(lead[..., 1].var(1)))
    spelling_y = np.mean(y[y < np.mean(y[y < np.nanmean(y) + 0.75]) + 0.75])
    lead = np.where((y > spelling_y + 1.8)[:, None, None], np.nan, lead)

    blocks, centres, sizes = {}, [], []
    for name, part in (("lead", lead), ("other", other), ("lips", lips)):
        centres.append(part.mean(1, keepdims=True))
        sizes.append(np.sqrt(part.var(1).sum(-1)))
        blocks[f"{name}_shape"] = (part - centres[-1]) / sizes[-1][:, None, None]
        blocks[f"{name}_shape_change"] = change(blocks[f"{name}_shape"])

    places = np.concatenate([*(centre[..., :2] for centre in centres), arms], 1)
    blocks["paths"] = (places - np.nanmean(places, 0)) / np.nanmean(sizes[0])
    blocks["paths_change"] = change(blocks["paths"])
    blocks["parts_seen"] = ~np.isnan(places[:, :3, 0]) * 1.0
    return {name: np.nan_to_num(block) for name, block in blocks.items()}


def span(hands, arm_y):
    """The first and last frame of the sign, for hands [frames, 2, 21, 2] and the wrists' heights [frames, 2]."""
    seen = ~np.isnan(hands[:, :, 0, 0])
    if not seen.any():
        return 0, len(hands) - 1
    first, last = np.flatnonzero(seen.any(1))[[0, -1]]
    size = np.abs(hands - hands[:, :, :1]).sum((2, 3))
    from_first, from_last = (np.abs(hands - np.nan_to_num(hands[end])).sum((2, 3)) for end in (first, last))
    leaves, arrives = (np.flatnonzero((distance > 0.12 * size).any(1)) for distance in (from_first, from_last))
    start = max(leaves[0] - 1, first) if len(leaves) else last
    stop = min(arrives[-1] + 1, last) if len(arrives) else first
    start, stop = sorted((start, stop))

    y, size = hands[..., 1].sum(-1), np.nanmean(size)
    depth = (np.where(seen, y, 21 * arm_y) - np.nanmin(y)) / (np.nanmax(y) - np.nanmin(y))
    if np.nanmax(y) - np.nanmin(y) <= 1.5 * size:
        depth[:] = 0.5
    offsets = hands - np.nan_to_num(hands[[first, last], None])
    away = (np.abs(offsets) + 4 * np.abs(offsets - offsets[..., :1, :])).sum((3, 4)).min(0)
    moves = ((away > min(1.3 * size, 0.4 * np.nanmax(away))) & (depth <= 0.75)).any(1)
    holds = (depth < 0.3).any(1) & ~moves
    signing = np.flatnonzero(moves | (holds & (holds.sum() < 75)))
    if not len(signing):
        return start, stop
    middle = signing[(len(signing) - 1) // 2]
    score = np.where(np.isin(np.arange(len(hands)), signing), 1, -(0.5**0.5))
    burst_start = max(signing[signing <= middle], key=lambda frame: score[frame : middle + 1].sum())
    burst_stop = max(signing[signing >= middle], key=lambda frame: score[middle : frame + 1].sum())
    start = burst_start - 3 if burst_start - start > 24 else start
    stop = burst_stop + 3 if stop - burst_stop > 24 else stop
    return sorted((start, stop))


def at_moments(points, start, stop):
    """Points [frames, sides, n, 2] at 32 moments, and how far each is known, [32, sides, n, 1]."""
    distance = (np.arange(start, stop + 1) - np.linspace(start, stop, 32)[:, None]) / max(
        0.6 * (stop - start) / 31, 0.6
    )
    weights = (1 + distance**2) ** -2.0
    weights /= weights.sum(1, keepdims=True)
    inside = points[start : stop + 1]
    share = np.tensordot(weights, ~np.isnan(inside[..., :1]), 1)
    return np.tensordot(weights, np.nan_to_num(inside), 1) / np.maximum(share, 1e-12), np.minimum(share / 0.02, 1)


def completed(pose, known, hand_unit):
    """With the head and shoulders filled in from a typical pose, by a ridge regression along each axis."""
    typical = np.zeros((2, 10, 2))
    for at, (x, y) in {
        0: (0.5, 0.565),
        1: (0.72, 1.35),
        6: (0.107, -0.097),
        7: (0.2, -0.04),
        8: (0.082, 0.115),
    }.items():
        typical[:, at] = (-x, y), (x, y)
    weights = known.mean(0)[..., 0] * np.array([1, 0.02, 0, 0, 0, 0, 1, 1, 1, 1])
    if not weights.any():
        return pose, known
    places, fitted, roots = average(pose, known), np.zeros_like(typical), np.sqrt([*weights.ravel(), 1e-3])
    for axis in (0, 1):
        rows = np.array([*((1, value) for value in typical[..., axis].ravel()), (0, 1)])
        targets = np.array([*places[..., axis].ravel(), hand_unit])
        origin, unit = np.linalg.lstsq(rows * roots[:, None], targets * roots)[0]
        fitted[..., axis] = origin + unit * typical[..., axis]
    gaps = (1 - known) * np.isin(range(10), RIGID)[:, None]
    return pose * (1 - gaps) + fitted * gaps, known + gaps


def side_blocks(clip):
    """The blocks of `SideFeatures` by name, each [32, sides, n, 2] or [32, sides, n]."""
    hands = np.where(bystanders(clip)[:, ::-1, None, None], np.nan, clip[:, [RIGHT, LEFT], :2])
    start, stop = span(hands, clip[:, [RIGHT_WRIST, LEFT_WRIST], 1])
    (hands, seen), (pose, known) = at_moments(hands, start, stop), at_moments(clip[:, SIDE_POSE, :2], start, stop)
    seen = seen[:, :, :1]
    unit = 6 * average(np.sqrt(hands.var(2).sum(-1) + 1e-8), seen[..., 0, 0], None) or 0.3
    pose, known = completed(pose, known, unit)
    if has_body := known[:, :, RIGID].any():
        (right, left), y = pose[..., 0].transpose(1, 2, 0), pose[..., 1].mean(1).T
        width = (left[SHOULDER] - right[SHOULDER] + left[EAR] - right[EAR]) / 1.4
        height = (y[SHOULDER] - 4 * y[EYE] + 3 * y[MOUTH]) / 1.3
        unit = np.array([np.copysign(np.abs(width).mean(), width.mean()), np.abs(height).mean()])
        origin = pose[:, :, TIP_OF_NOSE].mean((0, 1))
    else:
        origin = average(hands, seen, (0, 1, 2)) - (0, 0.7 * unit)
    hands, pose = (np.clip((points - origin) / (unit + np.copysign(1e-6, unit)), -6, 6) for points in (hands, pose))
    farther = norm(hands[:, :, 0] - pose[:, :, WRIST]) - norm(hands[:, :, 0] - pose[:, ::-1, WRIST])
    if has_body and (farther * seen[..., 0, 0] * known[:, :, WRIST].min(1)).sum() > 0:
        hands, seen = hands[:, ::-1], seen[:, ::-1]

    outward = np.array([[[1, 1]], [[-1, 1]]])
    placed = [9, 0, 4, 8, 12, 20]
    from_other_palm = (hands[:, :, placed] - hands[:, ::-1, 9:10]) * outward
    hands, pose = hands * outward, pose * outward

    def moved(points, known):
        return np.concatenate([0 * points[:1], np.diff(points, axis=0) * known[1:] * known[:-1]])

    radius = np.sqrt(hands.var(2).sum(-1) + 1e-8)[..., None]
    shape = (hands - hands.mean(2, keepdims=True)) / radius[..., None]
    bones = np.stack([shape[:, :, tip] - shape[:, :, base] for base, tip in BONES], 2)
    spans = [norm(shape[:, :, a] - shape[:, :, b]) for a, b in combinations([0, 4, 8, 12, 16, 20, 6, 10, 14, 18], 2)]
    from_nose = hands[:, :, placed] - pose[:, :, [TIP_OF_NOSE]] * has_body
    of_hands = {
        "shape": shape,
        "bone_directions": bones / np.sqrt(norm(bones)[..., None] ** 2 + 0.02),
        "from_nose": 2 * from_nose - (0, 1),
        "from_other_palm": np.tanh(3 * from_other_palm) * seen[:, ::-1],
        "shape_change": 1.5 * moved(shape, seen),
        "motion": 2 * np.tanh(10 * moved(hands, seen)[:, :, placed]),
        "spans": np.stack(spans, -1) - 1.2,
        "nearness_to_nose": 3 * np.exp(-3 * norm(from_nose)),
        "hand_size": 6 * radius - 1,
        "hand_known": np.ones_like(radius),
    }
    blocks = {name: block * (seen if block.ndim == 4 else seen[..., 0]) for name, block in of_hands.items()}
    blocks["pose"] = (pose * (2, 1) - (0, 0.5)) * known
    blocks["arm_motion"] = np.tanh(10 * moved(pose, known)[:, :, :6])
    effort = ((16 * norm(moved(hands, seen)) + np.maximum(1.5 - hands[..., 1], 0)) * seen[..., 0]).mean((0, 2))
    return {name: block[:, ::-1] if effort[1] > effort[0] else block for name, block in blocks.items()}
