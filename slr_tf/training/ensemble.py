"""Several runs as one model: whether they go together, and with what weights."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tensorflow as tf
from pydantic import BaseModel, Field, NonNegativeFloat

from slr_tf.errors import InputError, blaming, check_format_version
from slr_tf.files import PathLike
from slr_tf.models import LandmarkModel
from slr_tf.tasks import Signs
from slr_tf.training.ensemble_weights import MIN_CLIPS, HeldOut, fit_weights
from slr_tf.training.evidence import Evidence
from slr_tf.training.run import Run

FORMAT_VERSION = 1
# Odd and even, short and long: any difference in stride or padding shows at one of them.
_PROBE_LENGTHS = (7, 400)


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

    @property
    def evidence(self) -> Evidence:
        return self.run.evidence if self.run else Evidence(frozenset(), {}, {})


class Weighting(BaseModel, frozen=True, allow_inf_nan=False):
    """The weight of each member's logits, and the temperature that turns their sum into calibrated probabilities."""

    format_version: int = FORMAT_VERSION
    recipes: list[str]
    weights: list[NonNegativeFloat]
    temperature: float = Field(1.0, gt=0)
    origin: str

    @classmethod
    def read(cls, path: PathLike) -> "Weighting":
        with blaming(path, ValueError, AttributeError):
            content = json.loads(Path(path).read_bytes())
            check_format_version(content.get("format_version"), FORMAT_VERSION)
            return cls.model_validate(content)


def check_compatible(members: Sequence[Member]) -> None:
    if not members:
        raise InputError("name at least one run or model")
    first, *others = members
    for other in others:
        if other.model.task != first.model.task:
            raise InputError(f"{first.name} and {other.name} have different labels, or the same in another order")
        if _logit_shapes(other.model) != _logit_shapes(first.model):
            raise InputError(
                f"{first.name} and {other.name} have different time bases, so their frames cannot be summed"
            )


def choose_weighting(members: Sequence[Member], given: Sequence[float] | PathLike | None = None) -> Weighting:
    """The weights `given`, as numbers or a saved file; or else fitted ones; or else those of the recipes."""
    check_compatible(members)
    recipes, task = [member.recipe for member in members], members[0].model.task
    held_out = HeldOut.shared_by([member.evidence for member in members])
    is_enough = len(held_out.truths) >= MIN_CLIPS
    if isinstance(given, str) or not isinstance(given, Sequence | None):
        weighting = Weighting.read(given)
        if weighting.recipes != recipes or len(weighting.weights) != len(recipes):
            raise InputError(f"{given}: its weights are for {', '.join(weighting.recipes)}, not {', '.join(recipes)}")
    elif given is None and is_enough and isinstance(task, Signs):
        weights, temperature = fit_weights(
            np.array(held_out.logits), [task.indices[truth] for truth in held_out.truths]
        )
        origin = f"fitted on {len(held_out.truths)} held-out clips"
        weighting = Weighting(recipes=recipes, weights=weights, temperature=temperature, origin=origin)
    else:
        defaults = [member.run.info.settings["ensemble_weight"] if member.run else 1.0 for member in members]
        shares = np.array(defaults if given is None else given, float)
        if len(shares) != len(members) or not (np.isfinite(shares).all() and shares.min() >= 0 and shares.sum() > 0):
            raise InputError(f"give {len(members)} weights, none negative and not all 0")
        origin = "the recipes' own" if given is None else "given"
        weighting = Weighting(recipes=recipes, weights=(shares / shares.sum()).tolist(), origin=origin)

    # CTC models that put the same letter in different frames erase each other.
    if is_enough and len(members) > 1 and not isinstance(task, Signs):
        together = task.score(held_out.combined(weighting.weights), held_out.truths)
        best, name = max(
            (task.score(logits, held_out.truths), member.name)
            for logits, member in zip(held_out.logits, members, strict=True)
        )
        if together < best:
            raise InputError(
                f"the ensemble validates at {together:.4f}, below {name} alone at {best:.4f}; export that run"
            )
    return weighting


def _logit_shapes(model: LandmarkModel) -> list[tuple[int, ...]]:
    clips = (tf.ones([length, len(model.preprocessor.points), 3]) for length in _PROBE_LENGTHS)
    return [tuple(model(model.preprocessor(clip)).shape) for clip in clips]
