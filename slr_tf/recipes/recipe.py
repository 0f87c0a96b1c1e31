"""From settings to a compiled model and its datasets."""

import inspect
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import keras
import numpy as np
import pandas as pd
import tensorflow as tf
from pydantic.dataclasses import dataclass

from slr_tf.core.errors import InputError, blaming
from slr_tf.features import Preprocessor
from slr_tf.models import EfficientNet, LandmarkModel
from slr_tf.models.imagenet import download_weights, load_imagenet
from slr_tf.models.landmark_model import dtype_policy
from slr_tf.recipes.parts import own_parts
from slr_tf.recipes.settings import Settings
from slr_tf.records import Division, Records
from slr_tf.runs.run import CUSTOM_PREFIX, Run
from slr_tf.tasks import Signs
from slr_tf.training.class_weights import class_weights, read_groups, validation_confusion
from slr_tf.training.compression import ACTIVATION_LIMIT, compress
from slr_tf.training.devices import DeviceSettings
from slr_tf.training.distillation import Teacher, copy_weights
from slr_tf.training.objectives import objective_for
from slr_tf.training.optimizers import OPTIMIZERS, SharedLossScale
from slr_tf.training.pipeline import Pipeline, batching
from slr_tf.training.schedules import SCHEDULES


class Phase(NamedTuple):
    """Some epochs over the same clips."""

    epochs: range
    rows: pd.DataFrame
    steps_per_epoch: int


@dataclass(frozen=True, kw_only=True)
class Recipe(Settings):
    def identify(self) -> tuple[str, dict[str, list[str]]]:
        """The name that its models go by, and the parts in which it differs from the built-in recipe of its name."""
        from slr_tf.recipes.registry import RECIPES  # they are instances of this class

        parts = own_parts(self, RECIPES.get(self.name))
        return CUSTOM_PREFIX + self.name if parts and self.name in RECIPES else self.name, parts

    def sized_for(self, records: Records) -> Self:
        """With the size and the epochs that suit the train split, where the recipe adapts and they were not given.

        A run to start from decides the size, so that its weights fit.
        """
        suited = dict(self.sizing(len(records.select("train")))) if self.sizing else {}
        if self.init and (start := Run(self.init).info).recipe in (self.name, CUSTOM_PREFIX + self.name):
            suited |= {name: value for name, value in start.settings.items() if name in self._options()}
        return self.replace(**{name: value for name, value in suited.items() if name not in self.given})

    def build_model(self, records: Records, steps: int | None = None) -> LandmarkModel:
        """A compiled model, whose learning rate follows a schedule over `epochs` of the train split, or over `steps`.

        It seeds Keras's random numbers with `seed`. Under a `tf.distribute` strategy, call it in the scope.
        """
        self.check(records)
        device = DeviceSettings.choose(self.xla, self.precision)
        start = Run(self.init).model if self.init else None
        keras.utils.set_random_seed(self.seed)
        options = dict(self.network_options)
        if self.network is EfficientNet:
            options["activation_limit"] = options.get("activation_limit") or self._activation_limit(start)
        with dtype_policy(device.precision), blaming(f"the network of {self.name}", ValueError):
            model = LandmarkModel(
                self.network(records.task.num_classes, **options),
                self.build_preprocessor(),
                records.task,
                self.auxiliary_weight,
                self.distillation_weight,
                self.distillation_temperature,
                self._untrained(records),
                name=self.identify()[0],
            )
        if start:
            if not copy_weights(start, model):
                raise InputError(f"{self.init}: its weights do not fit the network of {self.name}")
        elif self.pretrained:
            if not isinstance(model.network, EfficientNet):
                raise InputError(f"{self.name} has no pretrained weights; set pretrained=false")
            load_imagenet(model.network, download_weights())

        steps = steps or self.epochs * self._steps_per_epoch(_training_rows(records, True))
        compress(model, steps, self.quantisation_aware, self.sparsity)
        rate = SCHEDULES[self.schedule](self.learning_rate, steps)
        objective = objective_for(records.task)
        optimizer = OPTIMIZERS[self.optimizer](rate, weight_decay=self.weight_decay, global_clipnorm=self.clip_norm)
        model.compile(
            SharedLossScale(optimizer) if device.precision == "mixed_float16" else optimizer,
            objective.loss(self.label_smoothing, device.xla),
            metrics=objective.metrics(device.xla),
            jit_compile=device.xla,
        )
        return model

    def build_preprocessor(self) -> Preprocessor:
        """It shares the network's options of the same name, such as `max_frames`."""
        shared = self.network_options.keys() & inspect.signature(self.preprocessor).parameters
        return self.preprocessor(**{name: self.network_options[name] for name in shared})

    def dataset(self, records: Records, split: str, *, supplemental: bool = True) -> tf.data.Dataset:
        """One pass over a split, for `fit`, `evaluate` or `predict`.

        "train" is shuffled and augmented anew on each pass. Other splits come in the order of `records.select`.
        """
        if split != "train":
            return self.pipeline(records, training=False).evaluation(records.select(split))
        seeds = tf.data.Dataset.random(self.seed, rerandomize_each_iteration=True).take(1)
        return self.pipeline(records).training(_training_rows(records, supplemental), seeds)

    def pipeline(self, records: Records, training: bool = True) -> Pipeline:
        self.check(records)
        augment = self.augment and training
        return Pipeline(
            records,
            self.build_preprocessor(),
            self.batch_size,
            self.augmentations if augment else (),
            self.feature_augmentations if augment else (),
            Teacher(self.teachers, records.task, self.distillation_temperature) if self.teachers and training else None,
            self._class_weights(records) if training else None,
            self.batch_by_length,
            DeviceSettings.choose(self.xla, self.precision).xla,
        )

    def phases(self, records: Records) -> list[Phase]:
        """The epochs with supplemental clips, if there are any, and then those without."""
        switch = round(self.epochs * self.supplemental_share) if records.select("train").supplemental.any() else 0
        spans = (
            (range(switch), _training_rows(records, True)),
            (range(switch, self.epochs), _training_rows(records, False)),
        )
        return [Phase(epochs, rows, self._steps_per_epoch(rows)) for epochs, rows in spans if epochs]

    def division(self, train_on: Sequence[str] = ("train",), fold: int | None = None) -> Division:
        with blaming("the clips to train on", ValueError):
            return Division.model_validate(
                {"train_on": train_on, "fold": fold, "folds": self.folds, "fold_by": self.fold_by}
            )

    def check(self, records: Records) -> None:
        if records.task.name != self.task:
            raise InputError(
                f"{records.path}: these records hold {records.task.name}, and {self.name} is for {self.task}"
            )
        if self.task != Signs.name and (self.teachers or self.class_weights_from or self.similar_signs):
            raise InputError("teachers and class weights are for isolated signs")

    def _activation_limit(self, start: LandmarkModel | None) -> float | None:
        """Weights that were trained under a cap compute something else without it."""
        if start and isinstance(start.network, EfficientNet) and start.network.stem.limit != math.inf:
            return start.network.stem.limit
        return ACTIVATION_LIMIT if self.quantisation_aware else None

    def _untrained(self, records: Records) -> list[int]:
        """The signs of the label map that have no training clip, and that no other run can teach."""
        untrained = set(records.task.untrained(records.trained.label))
        for source in filter(None, (self.init, *self.teachers)):
            if untrained and (model := Run(source).model).task == records.task:
                untrained &= set(model.untrained)
        return sorted(untrained)

    def _steps_per_epoch(self, rows: pd.DataFrame) -> int:
        return batching(len(rows), self.batch_size, tf.distribute.get_strategy().num_replicas_in_sync)[0]

    def _class_weights(self, records: Records) -> np.ndarray | None:
        if not (self.class_weights_from or self.similar_signs):
            return None
        confusion = np.eye(records.task.num_classes, dtype=int)
        if self.class_weights_from:
            run = Run(self.class_weights_from)
            if run.model.task != records.task:
                raise InputError(f"{run.path}: class weights must come from a run with the labels of the records")
            confusion = validation_confusion(run)
        groups = read_groups(self.similar_signs, records.task) if self.similar_signs else []
        return class_weights(confusion, groups, self.poor_power, self.similar_power)


def _training_rows(records: Records, supplemental: bool) -> pd.DataFrame:
    rows = records.select("train")
    rows = rows[rows.label.map(records.task.encode).notna() & (supplemental | ~rows.supplemental)]
    if rows.empty:
        raise InputError(f"{records.path}: no clip of the train split has a label that the map can express")
    return rows
