import re
import tomllib
from unittest.mock import patch

import nbformat
from nbclient import NotebookClient

from slr_tf.__main__ import COMMANDS
from slr_tf.recipes import RECIPES
from tests.support import ROOT, python_examples

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "tfrecords/README.md", *(ROOT / "docs").glob("*.md")]
NOTEBOOK = ROOT / "docs/quickstart.ipynb"


@patch.dict(RECIPES)  # an example registers a recipe
def test_the_python_examples_run(sign_data, tmp_path, monkeypatch):
    """The one that needs MediaPipe runs in web/test_tasks_api.py."""
    (tmp_path / "data").symlink_to(sign_data)
    monkeypatch.chdir(tmp_path)
    # The examples train BERT as it is recommended, which at full size would take minutes.
    RECIPES["bert"] = RECIPES["bert"].replace(num_layers=1, hidden_dim=32, intermediate_dim=64)
    names = {}
    for page in sorted(PAGES, key=lambda page: page.name != "library.md"):
        for example in python_examples(page):
            if "import mediapipe" not in example:
                exec(example, names)
    assert names["prediction"].label in names["records"].labels
    assert {"optimizer", "hands", "recognizer"} <= names.keys()


def test_links_lead_somewhere():
    links = [
        (page, target or page.name, anchor)
        for page in (*PAGES, NOTEBOOK)
        for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text())
    ]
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


def test_the_architecture_table_follows_the_layers():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    (layers,) = (contract["layers"] for contract in contracts if contract["type"] == "layers")
    cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    assert [" | ".join(re.findall(r"\w+", cell)) for cell in cells] == layers[::-1]


def test_the_reference_lists_every_command():
    assert re.findall(r"slr_tf (\w+) --help", (ROOT / "docs/reference/commands.rst").read_text()) == list(COMMANDS)


def test_the_notebook_trains_a_model_that_recognises_a_held_out_clip(tmp_path, monkeypatch):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "clear the outputs before committing"
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    NotebookClient(notebook, timeout=600).execute(cwd=tmp_path)
    printed = "".join(output.text for output in notebook.cells[-1].outputs)
    assert re.search(r"True sign: (\w+)\nPredicted: \1\n", printed), printed
