"""Runs or models to one checked .tflite file."""

import io
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

from slr_tf.errors import InputError, blaming
from slr_tf.export.module import EnsembleModule, to_tflite
from slr_tf.export.quantise import Form, Precision, quantise
from slr_tf.export.simplify import simplify
from slr_tf.export.static_int8 import measure_ranges
from slr_tf.export.verification import Verdict, Verifier
from slr_tf.files import PathLike, check_replaceable, staged
from slr_tf.models import LandmarkModel
from slr_tf.readers.checks import MAX_FRAMES
from slr_tf.tasks import Task
from slr_tf.tasks.metadata import Metadata, has_metadata
from slr_tf.training.ensemble import Member, choose_weighting
from slr_tf.training.run import Run

ALLOWED_LOSS = 0.005
# Unless a network was trained for it, static int8 errs so much that its changed answers could cancel out by luck.
_STATIC_AGREEMENT = 0.98
_NEGLIGIBLE = 0.002
_MAX_SUBMISSION_BYTES = 40_000_000
_SUBMITTED_MODEL = "model.tflite"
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
) -> Export:
    """Export models or runs as one ensemble. The file appears only once it has been checked against Keras.

    `weights` are numbers, or an earlier export whose weights to reuse. `submission` also writes the competition's zip.
    `frames` fixes the length of the input, for bindings that cannot resize it.
    """
    if precision not in ("auto", *get_args(Precision)) or depthwise not in ("native", "manual"):
        raise InputError("precision is auto, float32, float16 or int8, and depthwise is native or manual")
    if frames is not None and (submission or not 0 < frames <= MAX_FRAMES):
        raise InputError(f"frames runs from 1 to {MAX_FRAMES:,}, and a submission must take clips of any length")
    check_replaceable(out, has_metadata)
    if submission:
        if Path(submission).resolve() == Path(out).resolve():
            raise InputError(f"{out}: the model and the submission need a file each")
        check_replaceable(submission, _is_submission)
    members = [Member.of(model) for model in models]
    weighting = choose_weighting(members, weights)
    task = members[0].model.task
    # Fitting often gives a member no say at all, and it would still take its time and space.
    kept = [number for number, weight in enumerate(weighting.weights) if precision != "auto" or weight >= _NEGLIGIBLE]
    shares = [weight * (number in kept) for number, weight in enumerate(weighting.weights)]
    verifier = Verifier(members, shares, frames)
    copies = [members[number].model.clone(depthwise=depthwise) for number in kept]
    module = EnsembleModule(copies, [shares[number] for number in kept], frames)
    unquantised = simplify(to_tflite(module), portable=bool(submission))
    calibrates = precision == "auto" and verifier.keras_score is not None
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
        _choose_plan(len(kept), cnns, judge, verifier.keras_score) if precision == "auto" else (precision,) * len(kept)
    )
    verdict = judge(plan)
    if verdict.fault:
        raise InputError(f"{out}: not written, because in {', '.join(sorted(set(plan)))} {verdict.fault}")

    forms = dict(zip(kept, plan, strict=True))
    described = [
        _describe(member, weighting.weights[number], forms.get(number, "left out"))
        for number, member in enumerate(members)
    ]
    with blaming(out), ExitStack() as stack:
        draft = stack.enter_context(staged(out))
        draft.write_bytes(build(plan))
        Metadata(task, weighting.calibration, described, frames).append_to(draft)
        if submission:
            _write_submission(stack.enter_context(staged(submission)), draft, task)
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
    count: int, cnns: Mapping[int, float], judge: Callable[[Plan], Verdict], keras_score: float | None
) -> Plan:
    """For each member, the fastest form that keeps the score within ALLOWED_LOSS of Keras's.

    `cnns` are the members that have a static form, each with the agreement with Keras that it must keep.
    """

    def is_close(score: float | None, reference: float | None) -> bool:
        return (score or 0) >= (reference or 0) - ALLOWED_LOSS - 1e-9

    def holds(plan: Plan) -> bool:
        verdict = judge(plan)
        agrees = all(verdict.agreement >= least for member, least in cnns.items() if plan[member] == "static int8")
        if verdict.fault or not agrees:
            return False
        # A clip that even float16's rounding turns is a tie, and on a small set one clip is more than the allowance.
        return is_close(verdict.score, keras_score) or (
            not (rounded := judge(uniform("float16"))).fault and is_close(verdict.score, rounded.score)
        )

    def uniform(form: Form) -> Plan:
        return (form,) * count

    def bolder(plan: Plan, members: Iterable[int], form: Form) -> Plan:
        for member in members:
            if holds(changed := (*plan[:member], form, *plan[member + 1 :])):
                plan = changed
        return plan

    plan = uniform("float16")
    if keras_score is not None:
        plan = uniform("int8") if holds(uniform("int8")) else bolder(plan, range(count), "int8")
        plan = bolder(plan, cnns, "static int8")
    return plan if holds(plan) else uniform("float32")


def _describe(member: Member, weight: float, precision: str) -> dict[str, Any]:
    # Enough for `evaluate` to tell which clips were trained on. No path or signer travels with the model.
    training = {}
    if member.run and not (member.run.info.settings["init"] or member.run.info.settings["teachers"]):
        training = member.run.info.model_dump(mode="json", include={"records", "division"})
    curves = member.run.curves if member.run else {}
    return {"recipe": member.recipe, "weight": weight, "precision": precision, **training, "curves": curves}


def _write_submission(path: Path, model: Path, task: Task) -> None:
    if (size := model.stat().st_size) > _MAX_SUBMISSION_BYTES:
        raise InputError(
            f"at {size / 1e6:.1f} MB it is past the competition's 40 MB; use fewer runs or a lower precision"
        )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(model, _SUBMITTED_MODEL)
        for name, content in task.submission_files().items():
            archive.writestr(name, content)


def _is_submission(path: Path) -> bool:
    if not zipfile.is_zipfile(path) or not (model := zipfile.Path(path, _SUBMITTED_MODEL)).exists():
        return False
    return has_metadata(io.BytesIO(model.read_bytes()))
