"""Named, frozen dataclasses that say which features, network, augmentations and training to combine."""

from slr_tf.recipes.recipe import Recipe
from slr_tf.recipes.registry import RECIPES, default_recipe, get_recipe, register_recipe

__all__ = ["RECIPES", "Recipe", "default_recipe", "get_recipe", "register_recipe"]
