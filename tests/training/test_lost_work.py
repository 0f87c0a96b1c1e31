"""A run is not replaced, mixed up or gone on with by mistake."""

import dataclasses
import shutil
from functools import partial

import keras
import pytest

from slr_tf import InputError, augment, get_recipe, train_run
from slr_tf.features import CraftedFeatures
from slr_tf.recipes import RECIPES, default_recipe
from slr_tf.recipes.registry import identify
from slr_tf.training.tuning import tune
from tests.support import QUICK, ROOT, TINY, python, tiny
from tests.training.support import Poison

OWN_CODE = """
import keras, numpy as np, slr_tf
from pydantic.dataclasses import dataclass
SIZE = 0.002
POINTS = np.arange(3)

def helper(frames):
    return frames + SIZE

def make(scale):
    def jitter(batch, random):
        return batch.with_frames([helper(each) * scale for each in (batch.clips.frames,)][0])
    return jitter

@dataclass(frozen=True)
class Nudge(slr_tf.augment.augmentation.Augmentation):
    reach: float = 0.1

    def __call__(self, batch, random):
        return batch if "x" in {"a", "b", "c"} else self.reach * 2

class Mine(slr_tf.features.Preprocessor):
    def extract(self, clips):
        return clips.select(POINTS), clips.length

def network(num_classes, width=16):
    return keras.Sequential([keras.layers.Dense(width, "relu"), keras.layers.Dense(num_classes)])

recipe = slr_tf.get_recipe("bert", preprocessor=Mine, network=network, augmentations=[make(1.5), Nudge(reach=0.3)])
"""


def parts_of(code):
    exec(code, scope := {"__name__": "my_recipe"})
    return identify(scope["recipe"])[1]


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("SIZE = 0.002", "# A comment moves every line.\nSIZE = 0.002", set()),
        ("0.002", "0.02", {"augmentations"}),
        ("frames + SIZE", "frames - SIZE", {"augmentations"}),
        ("make(1.5)", "make(2)", {"augmentations"}),
        ("reach=0.3", "reach=0.4", {"augmentations"}),
        ("reach * 2", "reach * 3", {"augmentations"}),
        ("make(1.5), Nudge(reach=0.3)", "Nudge(reach=0.3), make(1.5)", {"augmentations"}),
        ("arange(3)", "arange(4)", {"preprocessor"}),
        ('"relu"', '"tanh"', {"network"}),
    ],
)
def test_a_change_to_a_users_code_shows_in_its_part_alone(old, new, changed):
    before, after = parts_of(OWN_CODE), parts_of(OWN_CODE.replace(old, new))
    assert list(before) == ["preprocessor", "network", "augmentations"]
    assert {name for name in before if before[name] != after[name]} == changed


def test_the_same_code_is_the_same_in_another_process():
    script = "import slr_tf.augment, slr_tf.features" + OWN_CODE + "print(slr_tf.recipes.registry.identify(recipe)[1])"
    assert python("-c", script, cwd=ROOT).stdout.strip() == str(parts_of(OWN_CODE))


def test_only_other_parts_make_a_recipe_custom():
    for name, recipe in RECIPES.items():
        assert identify(recipe.replace(**recipe.values())) == (name, {})
    bert = get_recipe("bert", **{"flip.probability": 0.1})
    assert identify(bert) == ("bert", {})
    for changes in ({"preprocessor": partial(CraftedFeatures, 64)}, {"augmentations": (augment.Flip(),)}):
        name, parts = identify(dataclasses.replace(bert, **changes))
        assert (name, parts.keys()) == ("custom_bert", changes.keys())


def test_a_checkpoint_is_for_one_command_and_one_recipe(signs, tmp_path):
    def recipe(size):
        def jitter(batch, random):
            return batch.with_frames(batch.clips.frames + size)

        return tiny("bert", **QUICK | {"augment": True}, augmentations=[jitter])

    def interfere(epoch, logs):
        if epoch:
            raise KeyboardInterrupt
        with pytest.raises(InputError, match="another slr-tf command is writing here"):
            train_run(signs, tmp_path, recipe(0.01), overwrite=True)
        with pytest.raises(InputError, match="another slr-tf command is writing here"):
            tune(signs, tmp_path, "bert", TINY["bert"] | QUICK, trials=1)

    with pytest.raises(KeyboardInterrupt):
        train_run(signs, tmp_path, recipe(0.01), callbacks=[keras.callbacks.LambdaCallback(on_epoch_begin=interfere)])
    with pytest.raises(InputError, match="differs in augmentations"):
        train_run(signs, tmp_path, recipe(0.02))
    run = train_run(signs, tmp_path, recipe(0.01))
    assert run.info.recipe == run.model.name == "custom_bert"
    assert run.info.own_parts["augmentations"][0].startswith("jitter ")
    assert default_recipe(signs.task, tmp_path) == "bert"

    own_network = run.info.model_copy(update={"own_parts": {"network": ["pooled 0"]}})
    (tmp_path / "run.json").write_text(own_network.model_dump_json())
    with pytest.raises(InputError, match="has its own network"):
        default_recipe(signs.task, tmp_path)


def test_a_run_that_diverges_does_not_replace_a_good_one(signs, run_of, tmp_path):
    def contents():
        return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}

    folder = shutil.copytree(run_of("bert").path, tmp_path / "run")
    before = contents()
    with pytest.raises(InputError, match="not finite in epoch 2") as error:
        train_run(signs, folder, tiny("bert", **QUICK), overwrite=True, callbacks=[Poison(2)])
    assert contents() == before
    assert "still holds the earlier run" in str(error.value)
