"""Finding a recipe by name or in a file."""

import json
import logging
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from slr_tf.core.errors import InputError, blaming, check_format_version
from slr_tf.core.files import PathLike
from slr_tf.recipes import own, published
from slr_tf.recipes.recipe import Recipe
from slr_tf.runs.run import CUSTOM, Run
from slr_tf.tasks import Task

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
_PUBLISHED = (published.EFFICIENTNET, published.BERT, published.DEBERTA, published.CONFORMER)
RECIPES = {recipe.name: recipe for recipe in (own.GLOSSER, own.SPELLER, *_PUBLISHED)}
_DEFAULTS = {"signs": "glosser", "phrases": "speller"}


class RecipeFile(BaseModel, frozen=True, extra="forbid"):
    """A named recipe, and the settings in which this one differs from it."""

    format_version: int = FORMAT_VERSION
    recipe: str
    settings: dict[str, Any] = {}


def get_recipe(name: PathLike, /, **settings: Any) -> Recipe:
    """A built-in recipe, or the one in a JSON file, with some settings changed."""
    if name in RECIPES:
        return RECIPES[str(name)].replace(**settings)
    if not Path(name).is_file():
        raise InputError(f"{name}: neither a recipe file nor one of {', '.join(RECIPES)}")
    with blaming(name, ValueError, AttributeError):
        content = json.loads(Path(name).read_bytes())
        check_format_version(content.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
        stored = RecipeFile.model_validate(content)
        if stored.recipe not in RECIPES:
            raise InputError(f"its recipe {stored.recipe!r} is not one of {', '.join(RECIPES)}")
        recipe = RECIPES[stored.recipe].replace(**stored.settings)
    return recipe.replace(**settings)


def default_recipe(task: Task, init: PathLike | None = None) -> str:
    """The name of the most accurate recipe for a task, or else that of the run to start from."""
    if not init:
        return _DEFAULTS[task.name]
    info = Run(init).info
    name = info.recipe.removeprefix(CUSTOM)
    if own := sorted(info.own_parts.keys() & {"preprocessor", "network"}):
        raise InputError(
            f"{init}: it has its own {' and '.join(own)}; fine-tune it in Python with its recipe, or name a --recipe"
        )
    if info.own_parts:
        logger.warning("%s had its own augmentations. This run takes those of %s.", init, name)
    return name
