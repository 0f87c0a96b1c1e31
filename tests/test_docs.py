import re

from slr_tf.recipes import RECIPES
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "tfrecords/README.md", *(ROOT / "docs").glob("*.md")]


def test_the_librarys_examples_run(sign_data, tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(sign_data)
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL):
        exec(example, names)
    assert names["prediction"].label in names["records"].labels
    assert "optimizer" in names


def test_links_lead_somewhere():
    links = [(page, target) for page in PAGES for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())]
    assert links
    assert [(page.name, target) for page, target in links if not (page.parent / target).exists()] == []


def test_every_recipe_and_plain_setting_is_documented():
    page = (ROOT / "docs/recipes.md").read_text()
    plain = set.intersection(*(set(recipe.values()) for recipe in RECIPES.values()))
    assert [name for name in (*RECIPES, *plain) if f"`{name}`" not in page] == []
