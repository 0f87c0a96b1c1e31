from dataclasses import replace
from html.parser import HTMLParser

from slr_tf.__main__ import main
from slr_tf.export import evaluate
from slr_tf.pictures import write_report


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


def test_the_report_is_self_contained_and_labels_stay_text(glosser_model, signs, tmp_path):
    label, result = '<script>alert("{{ 1 }}")</script> $x$', evaluate(glosser_model, signs)
    clips = result.table.assign(signer=label, prediction=[label, *result.table.truth[1:]])
    write_report(replace(result, table=clips), signs, tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert page.texts.count(label) == 3
    assert {"Training", "Per signer, worst first", "Per sign, worst first", "93.8%"} <= set(page.texts)
    assert not {"script", "link", "a"} & {tag for tag, _ in page.tags}
    assert [attributes["src"][:15] for tag, attributes in page.tags if tag == "img"] == ["data:image/png;"] * 2


def test_the_report_of_a_run_aligns_its_spelling(run_of, phrases, tmp_path):
    command = ["evaluate", str(run_of("conformer").path), phrases.path, "--report", str(tmp_path / "report.html")]
    assert main(command) == 0
    assert ("span", {"class": "letter wrong"}) in Page(tmp_path / "report.html").tags
    (tmp_path / "report.html").write_text("mine")
    assert main(command) == 1
