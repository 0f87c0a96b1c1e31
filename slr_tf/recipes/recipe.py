"""A recipe: what to combine, with which values."""

import dataclasses
import difflib
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Self

import keras
import tensorflow as tf
from pydantic import ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt, TypeAdapter, ValidationError
from pydantic.alias_generators import to_snake
from pydantic.dataclasses import dataclass

from slr_tf.augment import Random
from slr_tf.augment.augmentation import Probability
from slr_tf.batches import Batch, FeatureBatch
from slr_tf.core.errors import InputError, blaming, describe
from slr_tf.features import Preprocessor
from slr_tf.models import LandmarkModel
from slr_tf.records import Division, Records
from slr_tf.runs.run import CUSTOM_PREFIX, Run
from slr_tf.tasks.glimpses import are_held_shapes

STEP_FIELDS = ("augmentations", "feature_augmentations")
# These say what a recipe is made of. Every other field is a plain value, which a file or a command can set.
_STRUCTURE = (
    "name",
    "task",
    "preprocessor",
    "network",
    "network_options",
    "sizing",
    "search_ranges",
    "overridden",
    "kin",
)


@dataclass(frozen=True, kw_only=True, config=ConfigDict(extra="forbid", allow_inf_nan=False))
class Recipe:
    """Which features, network and augmentations to combine, and how to train them.

    Start from `get_recipe`, and change it with `replace`. docs/recipes.md explains the fields not listed here.

    Args:
        name: The name that its runs go by, and that `register_recipe` files it under.
        task: The name of the task that it is for, such as "signs" or "phrases".
        preprocessor: Makes the layer that turns landmarks into features.
        network: Makes the network from the number of classes. Its arguments with defaults become settings.
        network_options: The values of those arguments.
        augmentations: Functions of a batch of landmarks and a `Random`, applied in order.
        feature_augmentations: The same, for a batch of features.
        sizing: Gives the settings that suit a number of training clips, and whether those are single pictures.
        search_ranges: For `tune`, the lowest and highest value of some settings. "probability" covers every step's.
        overridden: The settings that `replace` has changed. Sizing leaves them alone.
        kin: The name of another recipe whose runs it can start from. Such a run also decides the network's size.
    """

    name: str
    task: str
    preprocessor: Callable[..., Preprocessor]
    network: Callable[..., keras.layers.Layer]
    network_options: Mapping[str, Any] = Field(default_factory=dict)
    augmentations: tuple[Callable[[Batch, Random], Batch], ...] = ()
    feature_augmentations: tuple[Callable[[FeatureBatch, Random], FeatureBatch], ...] = ()
    augment: bool = True
    sizing: Callable[[int, bool], Mapping[str, Any]] | None = None
    search_ranges: Mapping[str, tuple[float, float]] = Field(default_factory=dict)
    overridden: frozenset[str] = frozenset()
    kin: str | None = None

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
    precision: Literal["auto", "float32", "mixed_float16", "mixed_bfloat16"] = "auto"

    @property
    def source_runs(self) -> tuple[str, ...]:
        """The runs that it learns from: its teachers and its start."""
        return (*self.teachers, self.init) if self.init else self.teachers

    def values(self) -> dict[str, Any]:
        """Every setting under the name that `replace` takes: fields, network options, and `step.field`."""
        values = {name: getattr(self, name) for name in _FIELDS if name not in _STRUCTURE + STEP_FIELDS}
        values |= {name: self.network_options.get(name, option.default) for name, option in self._options().items()}
        for step in filter(dataclasses.is_dataclass, self.augmentations + self.feature_augmentations):
            values |= {f"{_step_name(step)}.{name}": value for name, value in vars(step).items()}
        return values

    def replace(self, **changes: Any) -> Self:
        """A copy with other values. Text such as "30" or "false" is converted to the setting's type.

        Args:
            **changes: Fields (`epochs`), arguments of the network (`num_layers`), or fields of an augmentation
                (`**{"flip.probability": 0.5}`). A new `network` drops the settings that belonged to the old one.
        """
        fields = {name: value for name, value in changes.items() if name in _FIELDS}
        fields["overridden"] = self.overridden.union(changes)
        others = {name: value for name, value in changes.items() if name not in _FIELDS}
        # The fields come first, because they decide which network and augmentations the other names refer to.
        recipe = self._without_network_settings() if "network" in fields else self
        try:
            recipe = dataclasses.replace(recipe, **fields)
        except ValidationError as error:
            raise InputError(f"bad setting {describe(error)}") from error
        for name, value in others.items():
            with blaming(f"bad setting {name}", ValidationError):
                recipe._check_known(name)
                recipe = recipe._with_step_field(name, value) if "." in name else recipe._with_option(name, value)
        return recipe

    def sized_for(self, records: Records) -> Self:
        """A copy with the size and epochs that `train` would choose. Settings that you gave stay as they are.

        Args:
            records: Their number of training clips decides. With `init`, that run decides the network's size.
        """
        frames = records.select("train").frames
        suited = dict(self.sizing(len(frames), are_held_shapes(frames))) if self.sizing else {}
        if self.init and (start := Run(self.init).info).recipe.removeprefix(CUSTOM_PREFIX) in (self.name, self.kin):
            suited |= {name: value for name, value in start.settings.items() if name in self._options()}
        return self.replace(**{name: value for name, value in suited.items() if name not in self.overridden})

    def build_model(self, records: Records, steps: int | None = None) -> LandmarkModel:
        """A compiled model. This seeds Keras with `seed`. Under a `tf.distribute` strategy, call it in the scope.

        Args:
            records: They give the labels and the length of an epoch.
            steps: How many steps the learning rate's schedule spans. The default is `epochs` of the train split.
        """
        from slr_tf.training.building import build_model  # training imports this module

        return build_model(self, records, steps)

    def dataset(self, records: Records, split: str, *, supplemental: bool = True) -> tf.data.Dataset:
        """One pass over a split, for `fit`, `evaluate` or `predict`.

        Args:
            records: The records to read.
            split: "train" is shuffled and augmented anew on each pass. Others come in the order of `records.select`.
            supplemental: Whether "train" includes the supplemental clips.
        """
        from slr_tf.training.pipeline import evaluation_data, training_data  # training imports this module

        return training_data(self, records, supplemental) if split == "train" else evaluation_data(self, records, split)

    def build_preprocessor(self) -> Preprocessor:
        """The feature layer. It shares the network's options of the same name, such as `max_frames`."""
        shared = self.network_options.keys() & inspect.signature(self.preprocessor).parameters
        return self.preprocessor(**{name: self.network_options[name] for name in shared})

    def divide(self, records: Records, train_on: Sequence[str] = ("train",), fold: int | None = None) -> Records:
        """The records with train and val rearranged as `train_run` does for these arguments."""
        fields = {"train_on": train_on, "fold": fold, "folds": self.folds, "fold_by": self.fold_by}
        with blaming("the clips to train on", ValueError):
            division = Division.model_validate(fields)
        return records.divided(division)

    def check(self, records: Records) -> None:
        """Raise InputError unless the recipe can train on these records."""
        if (task := records.task).name != self.task:
            raise InputError(f"{records.path}: these records hold {task.name}, and {self.name} is for {self.task}")
        if task.per_frame and (self.teachers or self.class_weights_from or self.similar_signs):
            raise InputError("teachers and class weights are for isolated signs")

    def _without_network_settings(self) -> Self:
        # With all of the loss on its auxiliary logits, another network's main ones would learn nothing.
        weight = min(self.auxiliary_weight, 0.5)
        return dataclasses.replace(self, network_options={}, pretrained=False, sizing=None, auxiliary_weight=weight)

    def _check_known(self, name: str) -> None:
        if name not in (known := self.values()):
            near = difflib.get_close_matches(name, known, n=1)
            hint = f"did you mean {near[0]}?" if near else "see `slr-tf train --show-settings`"
            raise InputError(f"{self.name} has no such setting; {hint}")

    def _with_option(self, name: str, value: Any) -> Self:
        option = self._options()[name]
        if option.annotation is not option.empty:
            value = TypeAdapter(option.annotation).validate_python(value)
        elif isinstance(value, str) and isinstance(option.default, int | float):
            # Text from a command line, for an argument with no annotation. A default of 0 may stand for a float.
            value = TypeAdapter(bool if isinstance(option.default, bool) else int | float).validate_python(value)
        return dataclasses.replace(self, network_options={**self.network_options, name: value})

    def _with_step_field(self, name: str, value: Any) -> Self:
        step_name, field = name.split(".")

        def change(step: Any) -> Any:
            return dataclasses.replace(step, **{field: value}) if _step_name(step) == step_name else step

        steps: dict[str, Any] = {group: tuple(map(change, getattr(self, group))) for group in STEP_FIELDS}
        return dataclasses.replace(self, **steps)

    def _options(self) -> dict[str, inspect.Parameter]:
        """The network's arguments that have a default. The first argument is the number of classes."""
        _, *options = inspect.signature(self.network).parameters.values()
        return {option.name: option for option in options if option.default is not option.empty}


_FIELDS = [field.name for field in dataclasses.fields(Recipe)]


def _step_name(step: object) -> str:
    return to_snake(type(step).__name__)
