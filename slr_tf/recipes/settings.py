"""Every value of a recipe, and changing any of them by name."""

import dataclasses
import difflib
import inspect
from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

import keras
from pydantic import ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt, TypeAdapter, ValidationError
from pydantic.alias_generators import to_snake
from pydantic.dataclasses import dataclass

from slr_tf.augment.augmentation import Probability
from slr_tf.core.errors import InputError, blaming, describe
from slr_tf.features import Preprocessor
from slr_tf.training.devices import PrecisionName
from slr_tf.training.pipeline import FeatureStep, LandmarkStep

STEP_FIELDS = ("augmentations", "feature_augmentations")
_PART_FIELDS = ("name", "task", "preprocessor", "network", "network_options", "sizing", "given", *STEP_FIELDS)


@dataclass(frozen=True, kw_only=True, config=ConfigDict(extra="forbid", allow_inf_nan=False))
class Settings:
    """docs/recipes.md explains each field."""

    name: str
    task: str
    preprocessor: Callable[..., Preprocessor]
    network: Callable[..., keras.layers.Layer]  # called with the number of classes and `network_options`
    network_options: Mapping[str, Any] = Field(default_factory=dict)
    augmentations: tuple[LandmarkStep, ...] = ()
    feature_augmentations: tuple[FeatureStep, ...] = ()
    augment: bool = True
    sizing: Callable[[int], Mapping[str, Any]] | None = None  # the settings that suit a number of training clips
    given: frozenset[str] = frozenset()  # the names that `replace` has changed, which sizing leaves alone

    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    optimizer: Literal["radam", "ranger", "adamw", "muon"]
    schedule: Literal["one_cycle", "warmup_then_cosine", "flat_then_cosine"]
    weight_decay: NonNegativeFloat = 0.0
    clip_norm: PositiveFloat | None = None
    label_smoothing: Probability = 0.0
    auxiliary_weight: Probability = 0.0
    supplemental_share: Probability = 1.0
    batch_by_length: bool = False
    keep: Literal["best", "last"] = "best"
    seed: int = Field(default=0, ge=0, lt=2**32)

    pretrained: bool = False
    init: str | None = None
    teachers: tuple[str, ...] = ()
    distillation_weight: Probability = 0.5
    distillation_temperature: PositiveFloat = 1.0
    class_weights_from: str | None = None
    similar_signs: str | None = None
    poor_power: NonNegativeFloat = 0.82
    similar_power: NonNegativeFloat = 1.4

    quantisation_aware: bool = False
    sparsity: float = Field(default=0.0, ge=0, lt=1)

    folds: int = Field(default=8, ge=2)
    fold_by: Literal["auto", "signer", "random"] = "auto"
    ensemble_weight: PositiveFloat = 1.0
    temperature: PositiveFloat = 1.0
    threshold: Probability = 0.5
    xla: bool | Literal["auto"] = "auto"
    precision: PrecisionName = "auto"

    def values(self) -> dict[str, Any]:
        """Every setting under the name that `replace` takes: fields, network options, and `step.field`."""
        values = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        values = {name: value for name, value in values.items() if name not in _PART_FIELDS}
        values |= {name: self.network_options.get(name, option.default) for name, option in self._options().items()}
        for step in filter(dataclasses.is_dataclass, self.augmentations + self.feature_augmentations):
            values |= {f"{_step_name(step)}.{name}": value for name, value in vars(step).items()}
        return values

    def replace(self, **changes: Any) -> Self:
        """A copy with other values. Text such as "30" or "false" is converted to the setting's type."""
        fields = {field.name for field in dataclasses.fields(self)}
        updates = {name: value for name, value in changes.items() if name in fields}
        if "network" in updates:
            fresh = {"network_options": {}, "pretrained": False, "sizing": None}
            # With all of the loss on its auxiliary logits, another network's main ones would learn nothing.
            updates = fresh | {"auxiliary_weight": min(self.auxiliary_weight, 0.5)} | updates
        updates["given"] = self.given | changes.keys()
        try:
            changed = dataclasses.replace(self, **updates)
        except ValidationError as error:
            raise InputError(f"bad setting {describe(error)}") from error
        for name in changes.keys() - fields:
            with blaming(f"bad setting {name}", ValidationError):
                changed = changed._replace_nested(name, changes[name])
        return changed

    def _replace_nested(self, name: str, value: Any) -> Self:
        if name not in (known := self.values()):
            near = difflib.get_close_matches(name, known, n=1)
            raise InputError(
                f"{self.name} has no such setting; "
                + (f"did you mean {near[0]}?" if near else "see `slr-tf train --show-settings`")
            )
        if option := self._options().get(name):
            kind = Any if option.annotation is option.empty else option.annotation
            return dataclasses.replace(
                self, network_options={**self.network_options, name: TypeAdapter(kind).validate_python(value)}
            )
        step_name, field = name.split(".")
        updates: dict[str, Any] = {
            group: tuple(
                dataclasses.replace(step, **{field: value}) if _step_name(step) == step_name else step
                for step in getattr(self, group)
            )
            for group in STEP_FIELDS
        }
        return dataclasses.replace(self, **updates)

    def _options(self) -> dict[str, inspect.Parameter]:
        _, *options = inspect.signature(self.network).parameters.values()
        return {option.name: option for option in options if option.default is not option.empty}


def _step_name(step: object) -> str:
    return to_snake(type(step).__name__)
