"""From a recipe to a compiled model."""

from functools import partial
from typing import Any

import keras

from slr_tf.core.errors import InputError, blaming
from slr_tf.models import LandmarkModel
from slr_tf.models.landmark_model import dtype_policy
from slr_tf.recipes import Recipe
from slr_tf.recipes.registry import identify
from slr_tf.records import Records
from slr_tf.runs.run import Run
from slr_tf.training.compression import compress
from slr_tf.training.devices import DeviceSettings
from slr_tf.training.distillation import copy_weights
from slr_tf.training.objectives import objective_for
from slr_tf.training.optimizers import SharedLossScale, make_optimizer
from slr_tf.training.pipeline import batching, training_rows
from slr_tf.training.schedules import SCHEDULES


def build_model(recipe: Recipe, records: Records, steps: int | None = None) -> LandmarkModel:
    """See `Recipe.build_model`."""
    recipe.check(records)
    device = DeviceSettings.choose(recipe.xla, recipe.precision)
    start = Run(recipe.init).model if recipe.init else None
    make_network = partial(recipe.network, **_network_options(recipe, start))
    keras.utils.set_random_seed(recipe.seed)
    with dtype_policy(device.precision), blaming(f"the network of {recipe.name}", ValueError):
        model = LandmarkModel(
            make_network(records.task.num_classes),
            recipe.build_preprocessor(),
            records.task,
            recipe.auxiliary_weight,
            recipe.distillation_weight,
            recipe.distillation_temperature,
            _untrained_classes(recipe, records),
            make_network,
            name=identify(recipe)[0],
        )
    if start:
        if not copy_weights(start, model):
            raise InputError(f"{recipe.init}: its weights do not fit the network of {recipe.name}")
    elif recipe.pretrained:
        if not hasattr(model.network, "load_pretrained"):
            raise InputError(f"{recipe.name} has no pretrained weights; set pretrained=false")
        model.network.load_pretrained()

    steps = steps or recipe.epochs * batching(len(training_rows(records)), recipe.batch_size)[0]
    compress(model, steps, recipe.quantisation_aware, recipe.sparsity)
    rate = SCHEDULES[recipe.schedule](recipe.learning_rate, steps)
    objective = objective_for(records.task)
    optimizer = make_optimizer(recipe.optimizer, rate, recipe.weight_decay, recipe.clip_norm, model)
    model.compile(
        SharedLossScale(optimizer) if device.precision == "mixed_float16" else optimizer,
        objective.loss(recipe.label_smoothing, device.xla),
        metrics=objective.metrics(device.xla),
        jit_compile=device.xla,
    )
    return model


def _network_options(recipe: Recipe, start: LandmarkModel | None) -> dict[str, Any]:
    """The recipe's options, plus those that its network needs for quantisation-aware training.

    A start that was trained with those passes them on, because its weights compute something else without them.
    """
    options = dict(recipe.network_options)
    for name, value in getattr(recipe.network, "quantisation_aware_options", {}).items():
        inherited = start.network.get_config().get(name) if start else None
        if not options.get(name) and (inherited or recipe.quantisation_aware):
            options[name] = inherited or value
    return options


def _untrained_classes(recipe: Recipe, records: Records) -> list[int]:
    """The signs of the label map that have no training clip, and that no other run can teach."""
    untrained = set(records.task.untrained(records.trained.label))
    for source in recipe.source_runs:
        if untrained and (model := Run(source).model).task == records.task:
            untrained &= set(model.untrained)
    return sorted(untrained)
