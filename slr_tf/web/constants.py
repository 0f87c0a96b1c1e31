"""Python's constants as a JavaScript module, so that each is written once."""

import json
from types import ModuleType
from typing import Any

from slr_tf.core import landmarks
from slr_tf.readers import body, checks, text
from slr_tf.runtime import activity, answer_graph, bouts, chain, clock, known_signs, shapes, stream, teaching
from slr_tf.tasks import glimpses

_MODULES = (activity, answer_graph, body, bouts, chain, checks, clock, glimpses, known_signs, shapes, stream, teaching)


def constants_module(addresses: dict[str, str]) -> str:
    """An object for each Python module, such as `chain.STEP` for `chain._STEP`, and the runtimes' `addresses`."""
    groups: dict[str, Any] = {module.__name__.rpartition(".")[2]: _numbers_of(module) for module in _MODULES}
    groups["formula"] = text._FORMULA
    groups["doubts"] = answer_graph.DOUBTS
    groups["landmarks"] = {
        "NUM_POINTS": landmarks.NUM_POINTS,
        "PARTS": {name: [points[0], points[-1] + 1] for name, points in landmarks.PARTS.items()},
        "BONES": landmarks.BONES,
    }
    lines = [f"export const {name} = {json.dumps(values)};" for name, values in groups.items()]
    lines.append(f"export const addresses = {json.dumps(addresses, indent=2)};")
    return "\n".join(["// Written by `slr-tf web`, from the constants of the Python package.", *lines, ""])


def _numbers_of(module: ModuleType) -> dict[str, Any]:
    found = {name.lstrip("_"): _plain(value) for name, value in vars(module).items() if name.isupper()}
    return {name: value for name, value in found.items() if value is not None}


def _plain(value: Any) -> Any:
    """A number or several as JSON holds them, or None for anything else."""
    if isinstance(value, slice):
        return [value.start or 0, value.stop]
    if hasattr(value, "_asdict"):
        return value._asdict()
    if isinstance(value, tuple) and all(isinstance(each, float) for each in value):
        return value
    return value if isinstance(value, int | float) else None
