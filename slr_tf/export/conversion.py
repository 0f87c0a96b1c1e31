"""Runs or models to one checked .tflite file."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.files import PathLike, check_replaceable, staged
from slr_tf.export.module import EnsembleModule, to_tflite
from slr_tf.export.quantise import Form, Precision, applied_forms, quantise
from slr_tf.export.simplify import simplify
from slr_tf.export.static_int8 import measure_ranges
from slr_tf.export.submission import is_submission, must_avoid_int8, write_submission
from slr_tf.export.verification import Verdict, Verifier
from slr_tf.models import LandmarkModel
from slr_tf.readers.checks import MAX_FRAMES
from slr_tf.runs.ensemble import Member, choose_weighting
from slr_tf.runs.run import Run
from slr_tf.tasks.clip_set import ClipSet
from slr_tf.tasks.metadata import Metadata, is_export

ALLOWED_LOSS = 0.005
# What float16 loses too comes from clips whose top two answers are all but equal. So much of that is not counted.
_ALLOWED_TIES = 0.005
# Unless a network was trained for it, static int8 errs so much that its changed answers could cancel out by luck.
_STATIC_AGREEMENT = 0.98
_NEGLIGIBLE = 0.002
Plan = tuple[Form, ...]


@dataclass(frozen=True)
class Export:
    """What `convert` chose and measured. The scores are None for models that came with no clips."""

    path: Path
    members: list[dict[str, Any]]
    weights_origin: str
    megabytes: float
    milliseconds: float
    basis: str
    score: float | None
    keras_score: float | None

    def __str__(self) -> str:
        lines = [f"{self.path}: {self.megabytes:.2f} MB, {self.milliseconds:.2f} ms per clip on one thread"]
        lines += [f"  {each['recipe']}: {each['precision']}, weight {each['weight']:.3f}" for each in self.members]
        if len(self.members) > 1:
            lines.append(f"  weights: {self.weights_origin}")
        if self.score is not None:
            lines.append(f"  {self.basis}: {self.score:.4f} (Keras: {self.keras_score:.4f})")
        return "\n".join(lines)


def convert(
    models: Sequence[LandmarkModel | Run | PathLike],
    out: PathLike,
    *,
    precision: Precision | Literal["auto"] = "auto",
    depthwise: Literal["native", "manual"] = "native",
    weights: Sequence[float] | PathLike | None = None,
    submission: PathLike | None = None,
    frames: int | None = None,
    allow_diverged: bool = False,
) -> Export:
    """Export models or runs as one ensemble. The file appears only once it has been checked against Keras.

    `weights` are numbers, or an earlier export whose weights to reuse. `submission` also writes the competition's zip.
    `frames` fixes the length of the input, for bindings that cannot resize it.
    `allow_diverged` accepts a run that stopped early because its loss was not finite.
    """
    if precision not in ("auto", *get_args(Precision)) or depthwise not in ("native", "manual"):
        raise InputError("precision is auto, float32, float16 or int8, and depthwise is native or manual")
    if frames is not None and (submission or not 0 < frames <= MAX_FRAMES):
        raise InputError(f"frames runs from 1 to {MAX_FRAMES:,}, and a submission must take clips of any length")
    check_replaceable(out, is_export)
    if submission:
        if Path(submission).resolve() == Path(out).resolve():
            raise InputError(f"{out}: the model and the submission need a file each")
        check_replaceable(submission, is_submission)
    members = [Member.of(model) for model in models]
    for member in members:
        if member.run and member.run.info.diverged and not allow_diverged:
            raise InputError(
                f"{member.name}: its training diverged; train it again with a lower learning_rate, or pass "
                f"--allow-diverged to export the weights of epoch {member.run.info.kept_epoch}"
            )
    weighting = choose_weighting(members, weights)
    task = members[0].model.task
    # Fitting often gives a member no say at all, and it would still take its time and space.
    kept = [number for number, weight in enumerate(weighting.weights) if precision != "auto" or weight >= _NEGLIGIBLE]
    shares = [weight * (number in kept) for number, weight in enumerate(weighting.weights)]
    verifier = Verifier(members, shares, frames)
    copies = [members[number].model.clone(depthwise=depthwise) for number in kept]
    module = EnsembleModule(copies, [shares[number] for number in kept], frames)
    unquantised = simplify(to_tflite(module), portable=bool(submission))
    tries_int8 = verifier.keras_score is not None and not (submission and must_avoid_int8(unquantised, task))
    calibrates = precision == "auto" and tries_int8
    ranges = [
        measure_ranges(unquantised, number, verifier.calibration_inputs()) for number in range(len(kept) * calibrates)
    ]

    def build(plan: Plan) -> bytes:
        return quantise(unquantised, plan, ranges, portable=bool(submission))

    judge = cache(lambda plan: verifier.check(build(plan), plan))
    cnns = {
        number: 0.0 if members[kept[number]].setting("quantisation_aware") else _STATIC_AGREEMENT
        for number, measured in enumerate(ranges)
        if measured
    }
    plan = (
        _choose_plan(len(kept), cnns, judge, verifier.keras_score, tries_int8)
        if precision == "auto"
        else (precision,) * len(kept)
    )
    applied = applied_forms(unquantised, plan)
    if precision != "auto" and precision not in applied:
        raise InputError(f"{out}: not written, because no layer can be stored in {precision}; use precision auto")
    verdict = judge(plan)
    if verdict.fault:
        raise InputError(f"{out}: not written, because in {', '.join(sorted(set(plan)))} {verdict.fault}")

    forms = dict(zip(kept, applied, strict=True))
    described = [
        _describe(member, weighting.weights[number], forms.get(number, "left out"))
        for number, member in enumerate(members)
    ]
    with blaming(out), ExitStack() as stack:
        draft = stack.enter_context(staged(out))
        draft.write_bytes(content := build(plan))
        calibration = verifier.calibrate(content, weighting.calibration)
        trained_clips = _trained_clips([members[number] for number in kept])
        Metadata(task, calibration, described, frames, trained_clips).append_to(draft)
        if submission:
            write_submission(stack.enter_context(staged(submission)), draft, task, verdict.mean_cpu_milliseconds)
    megabytes = Path(out).stat().st_size / 1e6
    return Export(
        Path(out),
        described,
        weighting.origin,
        megabytes,
        verdict.milliseconds,
        verifier.basis,
        verdict.score,
        verifier.keras_score,
    )


def _choose_plan(
    count: int,
    cnns: Mapping[int, float],
    judge: Callable[[Plan], Verdict],
    keras_score: float | None,
    tries_int8: bool = True,
) -> Plan:
    """For each member, the fastest form that keeps the score within ALLOWED_LOSS of Keras's.

    `cnns` are the members that have a static form, each with the agreement with Keras that it must keep.
    """

    def loss(verdict: Verdict) -> float:
        return round((keras_score or 0) - (verdict.score or 0), 9)

    def ties() -> float:
        rounded = judge(uniform("float16"))
        return 0 if rounded.fault else min(loss(rounded), _ALLOWED_TIES)

    def holds(plan: Plan) -> bool:
        verdict = judge(plan)
        agrees = all(verdict.agreement >= least for member, least in cnns.items() if plan[member] == "static int8")
        if verdict.fault or not agrees:
            return False
        return loss(verdict) <= ALLOWED_LOSS or loss(verdict) <= ALLOWED_LOSS + ties()

    def uniform(form: Form) -> Plan:
        return (form,) * count

    def bolder(plan: Plan, members: Iterable[int], form: Form) -> Plan:
        for member in members:
            if holds(changed := (*plan[:member], form, *plan[member + 1 :])):
                plan = changed
        return plan

    plan = uniform("float16")
    if tries_int8 and keras_score is not None:
        plan = uniform("int8") if holds(uniform("int8")) else bolder(plan, range(count), "int8")
        plan = bolder(plan, cnns, "static int8")
    return plan if holds(plan) else uniform("float32")


def _describe(member: Member, weight: float, precision: str) -> dict[str, Any]:
    # Enough for `evaluate` to find the run's fold again. No path or signer travels with the model.
    training = member.run.info.model_dump(mode="json", include={"records", "division"}) if member.run else {}
    curves = member.run.curves if member.run else {}
    return {"recipe": member.recipe, "weight": weight, "precision": precision, **training, "curves": curves}


def _trained_clips(members: Sequence[Member]) -> ClipSet | None:
    """Unknown if any member is a bare model."""
    if not all(member.run for member in members):
        return None
    return ClipSet.of(frozenset[int]().union(*(member.data_summary.seen for member in members)))
