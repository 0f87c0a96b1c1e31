"""Where `tune` searches: in a recipe's own `search_ranges`, and elsewhere in ranges as wide as the published ones."""

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from slr_tf.recipes import RECIPES, Recipe
from slr_tf.recipes.published import TUNING_RANGES


def search_space(recipe: Recipe) -> dict[str, BaseDistribution]:
    """A distribution for each setting to search. Settings that the recipe lacks or has switched off are left out."""
    values, registered = recipe.values(), RECIPES[recipe.name].values()
    ranges = {**TUNING_RANGES, **recipe.search_ranges}
    has_class_weights = bool(recipe.class_weights_from or recipe.similar_signs)
    space: dict[str, BaseDistribution] = {}
    for name, (low, high) in ranges.items():
        if not values.get(name) or (name.endswith("_power") and not has_class_weights):
            continue
        if name not in recipe.search_ranges or values[name] != registered.get(name):
            # As wide in proportion, and centred on this recipe's value.
            low, high = (2 * end * values[name] / (low + high) for end in (low, high))
        if isinstance(values[name], int):
            space[name] = IntDistribution(round(low), round(high))
        else:
            space[name] = FloatDistribution(low, min(high, 1.0) if name in ("dropout", "label_smoothing") else high)
    for name, value in values.items():
        if name.endswith(".probability") and recipe.augment and name not in space:
            low, high = ranges["probability"]
            if "probability" not in recipe.search_ranges or not low <= value <= high:
                low, high = max(value - (high - low) / 2, 0), min(value + (high - low) / 2, 1)
            space[name] = FloatDistribution(low, high)
    space["optimizer"] = CategoricalDistribution(sorted({recipe.optimizer, "radam", "ranger"}))
    return space
