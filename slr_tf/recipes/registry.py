"""The recipes that are known by name, built in or registered by a user, and recipe files."""

import json
import logging
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from slr_tf.core.errors import InputError, blaming, check_format_version
from slr_tf.core.files import PathLike
from slr_tf.recipes import own, published, sentences
from slr_tf.recipes.code_digests import own_parts
from slr_tf.recipes.recipe import Recipe
from slr_tf.runs.run import CUSTOM_PREFIX, Run
from slr_tf.tasks import Task

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
_PUBLISHED = (published.EFFICIENTNET, published.BERT, published.DEBERTA, published.CONFORMER)
_BUILT_IN = {recipe.name: recipe for recipe in (own.GLOSSER, own.SPELLER, sentences.SENTENCER, *_PUBLISHED)}
RECIPES = dict(_BUILT_IN)


class RecipeFile(BaseModel, frozen=True, extra="forbid"):
    """A named recipe, and the settings in which this one differs from it."""

    format_version: int = FORMAT_VERSION
    recipe: str
    settings: dict[str, Any] = {}


def register_recipe(recipe: Recipe) -> None:
    """Make a recipe known by its name to `get_recipe`, to recipe files and, through `--import`, to the commands.

    Example:
        register_recipe(get_recipe("bert", name="mine", network=MyNetwork))

    Args:
        recipe: Its `name` must not be that of a built-in recipe. It replaces one that you registered under that name.
    """
    if recipe.name in _BUILT_IN:
        raise InputError(f'{recipe.name} is a built-in recipe; name yours with recipe.replace(name="...")')
    RECIPES[recipe.name] = recipe


def get_recipe(name: PathLike, /, **settings: Any) -> Recipe:
    """Find a recipe, and change some of its settings.

    Args:
        name: A built-in or registered recipe, or the path of a recipe file.
        **settings: The changes, as `Recipe.replace` takes them.
    """
    if name in RECIPES:
        return RECIPES[str(name)].replace(**settings)
    if not Path(name).is_file():
        raise InputError(f"{name}: neither a recipe file nor {_known_names()}")
    with blaming(name, ValueError, AttributeError):
        content = json.loads(Path(name).read_bytes())
        check_format_version(content.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
        stored = RecipeFile.model_validate(content)
        if stored.recipe not in RECIPES:
            raise InputError(f"its recipe {stored.recipe!r} is not {_known_names()}")
        recipe = RECIPES[stored.recipe].replace(**stored.settings)
    return recipe.replace(**settings)


def default_recipe(task: Task, init: PathLike | None = None) -> str:
    """The name of the most accurate recipe for a task, or else that of the run to start from."""
    if not init or (info := Run(init).info).recipe.removeprefix(CUSTOM_PREFIX) == get_recipe(task.default_recipe).kin:
        return task.default_recipe
    if info.recipe in RECIPES:
        return info.recipe
    name = info.recipe.removeprefix(CUSTOM_PREFIX)
    if own := sorted(info.own_parts.keys() & {"preprocessor", "network"}):
        raise InputError(
            f"{init}: it has its own {' and '.join(own)}; --import and name its recipe, or name another --recipe"
        )
    if info.own_parts:
        logger.warning("%s had its own augmentations. This run takes those of %s.", init, name)
    return name


def identify(recipe: Recipe) -> tuple[str, dict[str, list[str]]]:
    """The name that a recipe's models go by, and the digests of those parts that are not a built-in recipe's."""
    is_altered = recipe.name in RECIPES and own_parts(recipe, RECIPES[recipe.name])
    return CUSTOM_PREFIX + recipe.name if is_altered else recipe.name, own_parts(recipe, _BUILT_IN.get(recipe.name))


def _known_names() -> str:
    return f"one of {', '.join(RECIPES)}; --import the code that registers one of your own"
