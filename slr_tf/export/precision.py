"""Choosing the precision of each member of an ensemble."""

import math
from collections.abc import Callable, Iterable, Mapping

from slr_tf.export.graph.quantise import MemberPrecision
from slr_tf.export.verification import Verdict

Precisions = tuple[MemberPrecision, ...]  # one for each member

ALLOWED_LOSS = 0.005
# A clip whose top two logits are almost equal can change its answer even in float16. Up to this much of
# float16's own loss is therefore not counted against int8.
_ALLOWED_TIES = 0.005


def choose_precisions(
    count: int,
    static_agreement: Mapping[int, float],
    check: Callable[[Precisions], Verdict],
    keras_score: float | None,
    tries_int8: bool = True,
) -> Precisions:
    """For each of `count` members, the fastest precision that keeps the score within ALLOWED_LOSS of Keras's.

    `static_agreement` lists the members that can run in static int8, with the agreement with Keras that each must keep.
    """

    def uniform(precision: MemberPrecision) -> Precisions:
        return (precision,) * count

    float16, int8 = uniform("float16"), uniform("int8")

    def loss(precisions: Precisions) -> float:
        return round((keras_score or 0) - (check(precisions).score or 0), 9)

    def is_accurate(precisions: Precisions) -> bool:
        verdict = check(precisions)
        required = [least for member, least in static_agreement.items() if precisions[member] == "static int8"]
        if verdict.fault or verdict.agreement < max(required, default=-math.inf):
            return False
        if loss(precisions) <= ALLOWED_LOSS:
            return True
        return not check(float16).fault and loss(precisions) <= ALLOWED_LOSS + min(loss(float16), _ALLOWED_TIES)

    def lower_where_accurate(chosen: Precisions, members: Iterable[int], precision: MemberPrecision) -> Precisions:
        for member in members:
            if is_accurate(lowered := (*chosen[:member], precision, *chosen[member + 1 :])):
                chosen = lowered
        return chosen

    chosen = float16
    if tries_int8 and keras_score is not None:
        chosen = int8 if is_accurate(int8) else lower_where_accurate(float16, range(count), "int8")
        chosen = lower_where_accurate(chosen, static_agreement, "static int8")
    return chosen if is_accurate(chosen) else uniform("float32")
