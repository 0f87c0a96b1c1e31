import optuna
import pytest

from slr_tf import InputError, get_recipe
from slr_tf.recipes import RECIPES
from slr_tf.training.search_space import search_space
from slr_tf.training.tuning import tune
from tests.support import QUICK, TINY


def spans(recipe):
    return {name: (span.low, span.high) for name, span in search_space(recipe).items() if name != "optimizer"}


def test_the_cnns_space_is_the_published_one():
    found = spans(get_recipe("efficientnet", similar_signs="groups.json"))
    assert [
        found[name]
        for name in ("learning_rate", "dropout", "epochs", "label_smoothing", "poor_power", "mixup.probability")
    ] == [(2e-3, 3e-3), (0.1, 0.25), (170, 185), (0.5, 0.7), (0.75, 2), (0.1, 0.5)]
    assert sum(name.endswith(".probability") for name in found) == 10
    assert spans(get_recipe("bert"))["learning_rate"] == pytest.approx((1.6e-4, 2.4e-4))


def test_a_recipe_may_name_its_own_ranges():
    found = spans(get_recipe("bert", search_ranges={"num_layers": (2, 6), "probability": (0.2, 0.6)}))
    assert (found["num_layers"], found["flip.probability"]) == ((2, 6), (0.2, 0.6))
    assert found["affine.probability"] == pytest.approx((0.6, 1))


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_each_space_holds_the_recipes_own_values_and_only_valid_ones(recipe):
    for name, (low, high) in spans(recipe).items():
        assert low <= recipe.values()[name] <= high
        assert recipe.replace(**{name: high}).values()[name] == high


def test_a_study_prunes_resumes_and_leaves_a_recipe(signs, tmp_path, monkeypatch):
    fixed, folder = TINY["bert"] | QUICK, tmp_path / "my study?"
    tune(signs, folder, "bert", fixed, trials=1)
    monkeypatch.setattr(optuna.pruners.MedianPruner, "prune", lambda *_: True)
    result = tune(signs, folder, "bert", fixed, trials=2)
    (tmp_path / "copy.db").write_bytes((folder / "study.db").read_bytes())
    first, second = optuna.load_study(study_name=None, storage=f"sqlite:///{tmp_path}/copy.db").trials
    assert (first.state.name, second.state.name, len(second.intermediate_values)) == ("COMPLETE", "PRUNED", 1)
    assert first.params.keys() == {"dropout", "label_smoothing"}
    assert get_recipe(result).values() == get_recipe("bert", **fixed | first.params).values()
    with pytest.raises(InputError, match="other records or settings"):
        tune(signs, folder, "deberta", fixed, trials=3)
