"""Tiny recipes, random clips and other things that several test files need."""

import json
import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

import slr_tf
from slr_tf.core.landmarks import PARTS

ROOT = Path(__file__).parent.parent

_TRANSFORMER = {"num_layers": 2, "hidden_dim": 32, "intermediate_dim": 64, "epochs": 25, "learning_rate": 0.02}
TINY = {
    "glosser": {"num_layers": 2, "hidden_dim": 32, "intermediate_dim": 64, "epochs": 15},
    "efficientnet": {
        "stages": [[1, 3, 2, 1, 8], [2, 5, 2, 2, 16]],
        "stem_filters": 8,
        "head_filters": 64,
        "hypercolumn_filters": 8,
        "pretrained": False,
        "epochs": 12,
        "learning_rate": 0.05,
        "label_smoothing": 0.1,
    },
    "bert": _TRANSFORMER,
    "deberta": _TRANSFORMER,
    "conformer": {"num_layers": 3, "hidden_dim": 16, "intermediate_dim": 32, "epochs": 1, "batch_size": 32},
    "speller": {
        "num_layers": 3,
        "hidden_dim": 32,
        "intermediate_dim": 64,
        "epochs": 24,
        "learning_rate": 0.01,
        # Slow spelling and other cameras take more than a few hundred steps to learn.
        "linger.probability": 0.1,
        "aspect_ratio.probability": 0.1,
    },
}
QUICK = {"num_layers": 1, "epochs": 2, "augment": False, "optimizer": "adamw"}


def tiny(name, **settings):
    return slr_tf.get_recipe(name, **{"batch_size": 8, **TINY[name], **settings})


def set_arguments(name, **settings):
    """The same as `tiny`, for a command line."""
    values = {"batch_size": 8, **TINY[name], **settings}
    return ["--recipe", name, "--set", *(f"{key}={json.dumps(value).strip(chr(34))}" for key, value in values.items())]


def random_clip(seed, frames=None, gaps=0.2):
    """[frames, 543, 3], in which each part is missing from a share `gaps` of the frames."""
    rng = np.random.default_rng(seed)
    clip = rng.uniform(0.1, 0.9, (frames or rng.integers(1, 30), 543, 3)).astype(np.float32)
    for points in PARTS.values():
        clip[np.ix_(rng.random(len(clip)) < gaps, points)] = np.nan
    return clip


def awkward_clips():
    """Of 1, 500, 2 and 97 frames; then with one hand, no hands, no face, and nothing."""
    clips = [random_clip(frames, frames) for frames in (1, 500, 2, 97)]
    for missing in (np.r_[468:489], np.r_[468:489, 522:543], np.r_[:468], np.r_[:543]):
        clips.append(random_clip(len(clips), 20))
        clips[-1][:, missing] = np.nan
    return clips


def operators(content):
    """The operators of a model, and those of them that XNNPACK leaves to the interpreter."""
    interpreter = Interpreter(model_content=content)
    interpreter.allocate_tensors()
    details = interpreter._get_ops_details()
    producer = {output: op for op in details if op["op_name"] != "DELEGATE" for output in op["outputs"]}
    delegated = set()
    for partition in (op for op in details if op["op_name"] == "DELEGATE"):
        pending = list(partition["outputs"])
        while pending:
            if (
                (op := producer.get(tensor := pending.pop()))
                and tensor not in partition["inputs"]
                and op["index"] not in delegated
            ):
                delegated.add(op["index"])
                pending += list(op["inputs"])
    return [op["op_name"] for op in details], {
        op["op_name"] for op in producer.values() if op["index"] not in delegated
    }


def python_examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)


def python(*arguments, executable=sys.executable, check=True, **options):
    done = subprocess.run([executable, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done


def fuzz(path, read, trials=150):
    """Damage a file in many ways, and return how often `read` refused it. Any other error, or a warning, fails."""
    whole, rng, refused = np.fromfile(path, np.uint8), np.random.default_rng(0), 0
    for trial in range(trials):
        damaged = whole[: rng.integers(1, len(whole))].copy() if trial % 10 == 0 else whole.copy()
        # Headers and footers are where the parsing is.
        reach = min(len(damaged), 200 if trial % 3 else len(damaged))
        damaged[rng.integers(reach, size=3) * (-1 if trial % 3 == 2 else 1)] = rng.integers(256, size=3)
        damaged.tofile(path)
        try:
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                read(path)
        except slr_tf.InputError as error:
            assert str(error).startswith(str(path.parent))
            refused += 1
    return refused
