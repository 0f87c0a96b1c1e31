"""Digests of the code in a recipe, so that a run does not resume after a user has edited that code."""

import hashlib
import inspect
import sys
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from functools import partial
from pathlib import PurePath
from types import CodeType, FunctionType
from typing import Any

import numpy as np
import tensorflow as tf

from slr_tf.recipes.recipe import STEP_FIELDS, Recipe


def own_parts(recipe: Recipe, base: Recipe | None) -> dict[str, list[str]]:
    """The parts that are not those of the `base` recipe, each as its name and a digest of its code and values."""
    own = {}
    for name in ("preprocessor", "network"):
        described = _describe(getattr(recipe, name))
        if not base or described != _describe(getattr(base, name)):
            own[name] = [described]
    for name in STEP_FIELDS:
        # Built-in steps with other values differ in settings alone.
        steps = getattr(recipe, name)
        if not base or list(map(type, steps)) != list(map(type, getattr(base, name))):
            own[name] = list(map(_describe, steps))
    return own


def _describe(part: Any) -> str:
    named = part.func if isinstance(part, partial) else part
    digest = hashlib.sha256("\n".join(_contents(part, {})).encode()).hexdigest()[:12]
    return f"{getattr(named, '__name__', type(named).__name__)} {digest}"


def _contents(value: Any, visited: dict[int, tuple[int, Any]]) -> Iterator[str]:
    """What decides a value's behaviour, in a form that is the same in every process."""
    if isinstance(value, str | bytes | int | float | range | slice | PurePath | np.generic | None):
        yield repr(value)
    elif isinstance(value, np.ndarray | tf.Tensor):
        yield repr(np.asarray(value).tolist())
    elif id(value) in visited:
        yield f"as in {visited[id(value)][0]}"
    else:
        if not isinstance(value, tuple):  # Python shares equal tuples as it sees fit
            visited[id(value)] = len(visited), value  # held, so that no later value gets its id
        for member in _members(value):
            yield from _contents(member, visited)
        yield "end"


def _members(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if wrapped := getattr(value, "__wrapped__", None) or getattr(value, "fget", None):
        return [wrapped]
    if inspect.isclass(value) and _is_own(value.__module__):
        methods = {name: member for name, member in vars(value).items() if inspect.isfunction(member)}
        return [value.__name__, value.__bases__, _public(value) | methods]
    if inspect.isfunction(value) and _is_own(value.__module__):
        closure = inspect.getclosurevars(value).nonlocals
        return [value.__code__, value.__defaults__, value.__kwdefaults__, closure, _globals_used(value)]
    if inspect.isclass(value) or inspect.isroutine(value) or inspect.ismodule(value):
        return [value.__name__]
    # Other objects of libraries hold counters and caches.
    has_settings = is_dataclass(value) or _is_own(type(value).__module__)
    return [type(value), _public(value) if has_settings else {}]


def _is_own(module: str | None) -> bool:
    """Whether it is the user's code. That of this library, Python or an installed package is known by name alone."""
    file = PurePath(getattr(sys.modules.get(module or ""), "__file__", None) or "")
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    return not (is_installed or str(module).partition(".")[0] in {"slr_tf", *sys.stdlib_module_names})


def _globals_used(function: FunctionType) -> list[tuple[str, Any]]:
    """Those of its own module, and of the user's modules that it names."""
    names, scope = list(_names(function.__code__)), function.__globals__
    modules = [scope[name] for name in names if inspect.ismodule(scope.get(name)) and _is_own(scope[name].__name__)]
    return [(name, each[name]) for each in (scope, *map(vars, modules)) for name in names if name in each]


def _public(value: Any) -> dict[str, Any]:
    return {name: member for name, member in getattr(value, "__dict__", {}).items() if not name.startswith("_")}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
