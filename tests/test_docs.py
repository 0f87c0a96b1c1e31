import re

from slr_tf.recipes import RECIPES
from tests.support import ROOT, python_examples

PAGES = [ROOT / "README.md", ROOT / "tfrecords/README.md", *(ROOT / "docs").glob("*.md")]


def test_the_python_examples_run(sign_data, tmp_path, monkeypatch):
    """The one that needs MediaPipe runs in test_installs.py."""
    (tmp_path / "data").symlink_to(sign_data)
    monkeypatch.chdir(tmp_path)
    names = {}
    for page in sorted(PAGES, key=lambda page: page.name != "library.md"):
        for example in python_examples(page):
            if "import mediapipe" not in example:
                exec(example, names)
    assert names["prediction"].label in names["records"].labels
    assert {"optimizer", "hands", "recognizer"} <= names.keys()


def test_links_lead_somewhere():
    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([^)#:]+)#?([^):]*)\)", page.read_text())]
    assert links
    for page, target, anchor in links:
        assert (page.parent / target).exists(), (page.name, target)
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], (page.name, anchor)


def test_every_recipe_and_plain_setting_is_documented():
    page = (ROOT / "docs/recipes.md").read_text()
    plain = set.intersection(*(set(recipe.values()) for recipe in RECIPES.values()))
    assert [name for name in (*RECIPES, *plain) if f"`{name}`" not in page] == []
