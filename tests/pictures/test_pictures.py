from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image
from rapidfuzz.distance import Levenshtein

from slr_tf import InputError, read_landmarks
from slr_tf.__main__ import main
from slr_tf.export import evaluate
from slr_tf.pictures import show, write_report
from slr_tf.pictures.report import align, interval


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


def test_show_draws_every_frame_and_augmentation_and_replaces_only_its_own(sign_data, tmp_path, capsys):
    file = sign_data / "landmarks/0.parquet"
    assert main(["show", str(file), "--out", str(tmp_path)]) == 0
    animation, image, augmentations = map(Image.open, capsys.readouterr().out.split())
    assert animation.n_frames == len(read_landmarks(file))
    assert len(image.getcolors(10**6)) > 500
    assert augmentations.height > 18 * 170

    (tmp_path / "augmentations.png").write_text("mine")
    with pytest.raises(InputError, match=r"augmentations\.png: exists and was not written by slr_tf"):
        show(read_landmarks(file), tmp_path)


def test_the_report_is_self_contained_and_labels_stay_text(glosser_model, signs, tmp_path):
    label, result = '<script>alert("{{ 1 }}")</script> $x$', evaluate(glosser_model, signs)
    clips = result.clips.assign(signer=label, prediction=[label, *result.clips.truth[1:]])
    write_report(replace(result, clips=clips), signs, tmp_path / "report.html")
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


def test_an_alignment_spells_both_texts_in_the_fewest_edits():
    rng = np.random.default_rng(0)
    for _ in range(200):
        truth, guess = ("".join(rng.choice(list("ab "), rng.integers(8))) for _ in range(2))
        pairs = align(truth, guess)
        assert ("".join(pair[0] for pair in pairs), "".join(pair[1] for pair in pairs)) == (truth, guess)
        assert sum(meant != found for meant, found in pairs) == Levenshtein.distance(truth, guess)


def test_intervals():
    # Wilson's for 81 of 263 is the worked example in Newcombe (1998).
    assert interval(np.arange(263) >= 81, np.ones(263)) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    errors = np.tile([0, 4], 200)
    assert interval(errors, np.full(400, 10)) == pytest.approx((0.8 - 1.96 * 0.01, 0.8 + 1.96 * 0.01), abs=0.003)
