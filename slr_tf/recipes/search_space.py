"""The ranges in which the isolated-sign authors tuned their CNN, moved to suit each recipe's own values."""

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from slr_tf.recipes.published import EFFICIENTNET
from slr_tf.recipes.recipe import Recipe

_PUBLISHED = {
    "learning_rate": (2e-3, 3e-3),
    "dropout": (0.1, 0.25),
    "epochs": (170, 185),
    "label_smoothing": (0.5, 0.7),
    "poor_power": (0.75, 2.0),
    "similar_power": (0.75, 2.0),
}
_PROBABILITY = (0.1, 0.5)
_OPTIMIZERS = ("radam", "ranger")


def search_space(recipe: Recipe) -> dict[str, BaseDistribution]:
    values, cnn = recipe.values(), EFFICIENTNET.values()
    has_class_weights = bool(recipe.class_weights_from or recipe.similar_signs)
    space: dict[str, BaseDistribution] = {}
    for name, (low, high) in _PUBLISHED.items():
        if not values.get(name) or (name.endswith("_power") and not has_class_weights):
            continue
        if recipe.name != EFFICIENTNET.name or values[name] != cnn[name]:
            # As wide in proportion, and centred on this recipe's value.
            low, high = (2 * end * values[name] / (low + high) for end in (low, high))
        if name == "epochs":
            space[name] = IntDistribution(round(low), round(high))
        else:
            space[name] = FloatDistribution(low, min(high, 1.0) if name in ("dropout", "label_smoothing") else high)
    for name, value in values.items():
        if name.endswith(".probability") and recipe.augment:
            low, high = _PROBABILITY
            if recipe.name != EFFICIENTNET.name or not low <= value <= high:
                low, high = max(value - (high - low) / 2, 0), min(value + (high - low) / 2, 1)
            space[name] = FloatDistribution(low, high)
    space["optimizer"] = CategoricalDistribution(sorted({recipe.optimizer, *_OPTIMIZERS}))
    return space
