"""Runs or models to one checked .tflite file."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.files import PathLike, check_replaceable, staged
from slr_tf.export.graph.quantise import MemberPrecision, Precision, quantise
from slr_tf.export.graph.simplify import simplify
from slr_tf.export.graph.static_int8 import Ranges, measure_ranges
from slr_tf.export.module import EnsembleModule, to_tflite
from slr_tf.export.precision import choose_precisions
from slr_tf.export.submission import is_submission, must_avoid_int8, write_submission
from slr_tf.export.verification import Verdict, Verifier
from slr_tf.models import LandmarkModel
from slr_tf.readers.checks import MAX_FRAMES
from slr_tf.runs.ensemble import Member, choose_weighting
from slr_tf.runs.run import Run
from slr_tf.runtime.known_signs import KnownSigns
from slr_tf.tasks.clip_set import ClipSet
from slr_tf.tasks.metadata import Metadata, is_export
from slr_tf.training.objectives import objective_for

# Without quantisation-aware training, static int8 changes so many answers that its score could hold by luck.
_STATIC_AGREEMENT = 0.98
_NEGLIGIBLE_WEIGHT = 0.002


@dataclass(frozen=True)
class Export:
    """What `convert` chose and measured.

    Attributes:
        path: The .tflite file.
        members: Each member's `recipe`, `weight` and `precision`, and a summary of its training.
        weights_origin: Where the members' weights came from.
        megabytes: The size of the file.
        milliseconds: The median time for a clip, on one thread.
        basis: The metric and the clips of the two scores.
        score: The file's score, or None for models that came with no clips.
        keras_score: The score of the Keras models on the same clips.
    """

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
    ignore: Sequence[str] = (),
) -> Export:
    """Export models or runs as one ensemble. The file is written only if its logits agree with Keras's.

    Args:
        models: The members: runs, run folders or models, all with the same labels.
        out: The .tflite file to write.
        precision: How weights are stored. "auto" gives each member the fastest precision that keeps its score.
        depthwise: "manual" builds depthwise convolutions from shifts and products, in networks that have that option.
        weights: A weight for each member, or an earlier export whose weights to reuse. By default they are fitted
            on held-out clips, or else taken from the recipes.
        submission: Where to write the competition's zip as well.
        frames: A fixed length for the input, for bindings that cannot resize it.
        allow_diverged: Accept a run that stopped early because its loss was not finite.
        ignore: Signs that stand for things to ignore, such as "idle". The model doubts its answer when it is one.

    Returns:
        What was chosen and measured.
    """
    _check_options(precision, depthwise, frames, submission)
    _check_destinations(out, submission)
    members = [Member.of(model) for model in models]
    if not allow_diverged:
        _refuse_diverged(members)
    weighting = choose_weighting(members, weights)
    ignored = members[0].model.task.classes_to_ignore(ignore)
    # Fitting often gives a member almost no weight, and it would still cost time and space.
    least_weight = _NEGLIGIBLE_WEIGHT if precision == "auto" else 0
    shares = {number: weight for number, weight in enumerate(weighting.weights) if weight >= least_weight}
    kept = [members[number] for number in shares]

    verifier = Verifier(members, [shares.get(number, 0.0) for number in range(len(members))], frames)
    embedder, known = _choose_embedder(kept, list(shares.values()))
    clones = [member.model.clone(depthwise=depthwise) for member in kept]
    module = EnsembleModule(clones, list(shares.values()), frames, embedder)
    content, applied, verdict = _quantise_and_check(to_tflite(module), kept, precision, verifier, bool(submission))
    if precision != "auto" and precision not in applied:
        raise InputError(f"{out}: not written, because no layer can be stored in {precision}; use precision auto")
    if verdict.fault:
        raise InputError(f"{out}: not written, because in {', '.join(sorted(set(applied)))} {verdict.fault}")

    precisions = dict(zip(shares, applied, strict=True))
    described = [
        _describe(member, weighting.weights[number], precisions.get(number, "left out"))
        for number, member in enumerate(members)
    ]
    calibration = replace(verifier.calibrate(content, weighting.calibration), ignored=ignored)
    content = objective_for(verifier.task).finish(content, calibration, known)
    verdict = verifier.check(content, applied)
    min_similarity = known.min_similarity if known else None
    metadata = Metadata(verifier.task, calibration, described, frames, _trained_clips(kept), min_similarity)
    with blaming(out), ExitStack() as stack:
        draft = stack.enter_context(staged(out))
        draft.write_bytes(content)
        metadata.append_to(draft)
        if submission:
            write_submission(stack.enter_context(staged(submission)), draft, verifier.task, verdict.cpu_milliseconds)
    megabytes = Path(out).stat().st_size / 1e6
    scores = verifier.basis, verdict.score, verifier.keras_score
    return Export(Path(out), described, weighting.origin, megabytes, verdict.milliseconds, *scores)


def _check_options(precision: str, depthwise: str, frames: int | None, submission: PathLike | None) -> None:
    if precision not in ("auto", *get_args(Precision)) or depthwise not in ("native", "manual"):
        raise InputError("precision is auto, float32, float16 or int8, and depthwise is native or manual")
    if frames is not None and (submission or not 0 < frames <= MAX_FRAMES):
        raise InputError(f"frames runs from 1 to {MAX_FRAMES:,}, and a submission must take clips of any length")


def _check_destinations(out: PathLike, submission: PathLike | None) -> None:
    check_replaceable(out, is_export)
    if submission:
        if Path(submission).resolve() == Path(out).resolve():
            raise InputError(f"{out}: the model and the submission need a file each")
        check_replaceable(submission, is_submission)


def _refuse_diverged(members: Sequence[Member]) -> None:
    for member in members:
        if member.run and member.run.info.diverged:
            raise InputError(
                f"{member.name}: its training diverged; train it again with a lower learning_rate, or pass "
                f"--allow-diverged to export the weights of epoch {member.run.info.kept_epoch}"
            )


def _choose_embedder(members: Sequence[Member], weights: Sequence[float]) -> tuple[int | None, KnownSigns | None]:
    """The weightiest of the members that know where their signs lie in their embedding."""
    able = [number for number, member in enumerate(members) if member.data_summary.known_signs]
    best = max(able, key=weights.__getitem__, default=None)
    return best, None if best is None else members[best].data_summary.known_signs


def _quantise_and_check(
    converted: bytes,
    members: Sequence[Member],
    precision: Precision | Literal["auto"],
    verifier: Verifier,
    portable: bool,
) -> tuple[bytes, list[MemberPrecision], Verdict]:
    """The finished model, the precision that each member has in it, and how it compares with Keras."""
    float32 = simplify(converted, portable)
    ranges: list[Ranges] = []
    check = cache(lambda precisions: verifier.check(quantise(float32, precisions, ranges, portable)[0], precisions))
    if precision == "auto":
        tries_int8 = verifier.keras_score is not None and not (portable and must_avoid_int8(float32, verifier.task))
        if tries_int8:
            ranges = [measure_ranges(float32, number, verifier.calibration_inputs()) for number in range(len(members))]
        static_agreement = {
            number: 0.0 if members[number].setting("quantisation_aware") else _STATIC_AGREEMENT
            for number, measured in enumerate(ranges)
            if measured
        }
        chosen = choose_precisions(len(members), static_agreement, check, verifier.keras_score, tries_int8)
    else:
        chosen = (precision,) * len(members)
    return *quantise(float32, chosen, ranges, portable), check(chosen)


def _describe(member: Member, weight: float, precision: str) -> dict[str, Any]:
    # Enough for `evaluate` to find the run's fold again. No path or signer travels with the model.
    training = member.run.info.model_dump(mode="json", include={"records", "division"}) if member.run else {}
    curves = member.run.curves if member.run else {}
    return {"recipe": member.recipe, "weight": weight, "precision": precision, **training, "curves": curves}


def _trained_clips(members: Sequence[Member]) -> ClipSet | None:
    """None if any member is a model with no run, since its training clips are unknown."""
    if not all(member.run for member in members):
        return None
    return ClipSet.of(frozenset[int]().union(*(member.data_summary.seen for member in members)))
