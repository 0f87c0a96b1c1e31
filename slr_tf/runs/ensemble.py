"""Several runs as one model: whether they go together, their weights, and the sum of their logits."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from slr_tf.core.errors import InputError
from slr_tf.core.files import PathLike
from slr_tf.models import LandmarkModel
from slr_tf.runs.calibration import MIN_CLIPS, HeldOut, calibrate, fit_weights
from slr_tf.runs.data_summary import DataSummary
from slr_tf.runs.run import Run
from slr_tf.runtime.graph import member_scope
from slr_tf.tasks.metadata import Metadata
from slr_tf.tasks.task import Calibration

# Odd and even, short and long: any difference in stride or padding shows at one of them.
_PROBE_LENGTHS = (7, 400)
_NEUTRAL = {"ensemble_weight": 1.0, "temperature": 1.0, "threshold": 0.0, "quantisation_aware": False}


@dataclass(frozen=True)
class Member:
    """A model, and the run that it comes from if there is one."""

    model: LandmarkModel
    run: Run | None = None

    @classmethod
    def of(cls, source: LandmarkModel | Run | PathLike) -> "Member":
        if isinstance(source, LandmarkModel):
            return cls(source)
        run = source if isinstance(source, Run) else Run(source)
        return cls(run.model, run)

    @property
    def name(self) -> str:
        return str(self.run.path) if self.run else self.model.name

    @property
    def recipe(self) -> str:
        return self.run.info.recipe if self.run else self.model.name

    def setting(self, name: str) -> float:
        """A number from the run's recipe, or a neutral one for a bare model."""
        return (self.run.info.settings if self.run else _NEUTRAL)[name]

    @property
    def data_summary(self) -> DataSummary:
        return self.run.data_summary if self.run else DataSummary(frozenset(), {}, {})


@dataclass(frozen=True)
class Weighting:
    """The weight of each member's logits, and the calibration of their sum."""

    weights: list[float]
    origin: str
    calibration: Calibration


def ensemble_outputs(
    models: Sequence[LandmarkModel], weights: Sequence[float], frames: tf.Tensor, length: tf.Tensor | None = None
) -> tuple[tf.Tensor, list[tf.Tensor | None]]:
    """The weighted sum of the models' logits, and each model's embedding if it has one.

    `frames` holds clips end to end. With no `length` it is one clip, which then needs no padding mask. Models with the
    same preprocessor share its features.
    """
    features: dict[str, dict[str, tf.Tensor]] = {}
    terms, embeddings = [], []
    for number, (model, weight) in enumerate(zip(models, weights, strict=True)):
        config = model.preprocessor.get_config() | {"name": type(model.preprocessor).__qualname__}
        key = json.dumps(config, sort_keys=True)
        if key not in features:
            features[key] = model.preprocessor(frames, length)
        inputs = {"features": features[key]["features"]} if length is None else features[key]
        with tf.name_scope(member_scope(number)):
            outputs = model.named_outputs(inputs)
            terms.append(outputs["logits"] * weight)
        embeddings.append(outputs.get("embedding"))
    return sum(terms[1:], terms[0]), embeddings


def check_compatible(members: Sequence[Member]) -> None:
    if not members:
        raise InputError("name at least one run or model")
    first, *others = members
    for other in others:
        both = f"{first.name} and {other.name}"
        if other.model.task != first.model.task:
            raise InputError(f"{both} have different labels, or the same in another order")
        if _logit_shapes(other.model) != _logit_shapes(first.model):
            raise InputError(f"{both} have different time bases, so their frames cannot be summed")


def choose_weighting(members: Sequence[Member], given: Sequence[float] | PathLike | None = None) -> Weighting:
    """The weights `given`, as numbers or as an earlier export; or else fitted ones; or else those of the recipes."""
    check_compatible(members)
    if isinstance(given, str | os.PathLike):
        return _reuse(given, [member.recipe for member in members])
    recipe_weights = [member.setting("ensemble_weight") for member in members]
    shares = _shares(recipe_weights if given is None else given, len(members))
    origin = "the recipes' own" if given is None else "given"
    held_out = HeldOut.shared_by([member.data_summary for member in members])
    if len(held_out.truths) < MIN_CLIPS:
        own = [(member.setting("temperature"), member.setting("threshold")) for member in members]
        return Weighting(shares, origin, Calibration(*np.dot(shares, own).tolist()))
    logits, classes = np.array(held_out.logits), [members[0].model.task.indices[truth] for truth in held_out.truths]
    if given is None:
        shares, origin = fit_weights(logits, classes)[0], f"fitted on {len(classes)} held-out clips"
    return Weighting(shares, origin, calibrate(np.tensordot(shares, logits, 1), classes))


def _shares(weights: Sequence[float], count: int) -> list[float]:
    shares = np.array(weights, float)
    if len(shares) != count or not (np.isfinite(shares).all() and shares.min() >= 0 and shares.sum() > 0):
        raise InputError(f"give one weight for each of the {count} members, none negative and not all 0")
    return (shares / shares.sum()).tolist()


def _reuse(path: PathLike, recipes: list[str]) -> Weighting:
    earlier = Metadata.read(path)
    if (found := [member["recipe"] for member in earlier.members]) != recipes:
        raise InputError(f"{path}: its weights are for {', '.join(found)}, not for {', '.join(recipes)}")
    return Weighting([member["weight"] for member in earlier.members], f"from {path}", earlier.calibration)


def _logit_shapes(model: LandmarkModel) -> list[tuple[int, ...]]:
    if not model.task.per_frame:
        return []
    clips = (tf.ones([length, len(model.preprocessor.points), 3]) for length in _PROBE_LENGTHS)
    return [tuple(model(model.preprocessor(clip)).shape) for clip in clips]
