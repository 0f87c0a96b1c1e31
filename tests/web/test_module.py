"""The JavaScript module beside Python, on the same landmarks."""

import subprocess

import numpy as np
import pytest
from benchmarks.chromium import FRAMES_AT, chromium, save_frames, serving

import slr_tf
from slr_tf.core.landmarks import HANDS, POSE
from slr_tf.core.text import as_name, loosely
from slr_tf.datasets.synthetic.signer import Signer
from slr_tf.web.site import write_site
from tests.support import ROOT, awkward_clips
from tests.tasks.test_glosses import job  # noqa: F401
from tests.web.support import rest, sign

RELEASED = ROOT / "tests/released/0.1.0/exports"
NAMES = [f"synthetic_0{number}" for number in range(4)]
RUN = """async ({ model, examples, clips, frames, times }) => {
  const { Recognizer, Stream, teach } = await import("./slr_tf/index.js");
  let recognizer = await Recognizer.load(model);
  for (const example of examples) example.frames = await framesAt(example.frames);
  if (examples.length) recognizer = await teach(recognizer, examples);
  const predictions = [];
  for (const clip of clips) predictions.push(await recognizer.predict(await framesAt(clip)));
  // Nothing is awaited in turn, as in an app that feeds from a callback.
  const stream = new Stream(recognizer, { doubtful: true });
  const heard = [...(await framesAt(frames)).map((frame, at) => stream.feed(frame, times[at])), stream.flush()];
  return { predictions, utterances: (await Promise.all(heard)).flat(), model: recognizer.model };
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, node_modules):
    write_site(None, folder := tmp_path_factory.mktemp("site"), packages=node_modules)
    return folder


@pytest.fixture(scope="module")
def page(site):
    with serving(site) as address, chromium() as browser:
        page = browser.new_page()
        page.goto(address)
        page.evaluate(FRAMES_AT)
        yield page


def with_rests(clips):
    return np.concatenate([part for clip in clips for part in (clip, rest(clip))])


def signing(names):
    """Signs with rests, run together, held, with no pose, and with a bystander's hand."""
    first, second, third = (sign(name, 1, 5) for name in names[:3])
    no_pose, far = second.copy(), third.copy()
    no_pose[:, POSE], far[:, HANDS, 0] = np.nan, far[:, HANDS, 0] + 0.7
    sentence = Signer.number(3).sentence([names[at] for at in (0, 1, 1, 2, 0)], np.random.default_rng(0))
    held = np.concatenate([first, first[-1:].repeat(40, 0)])
    return with_rests([first, sentence, held, no_pose, far, third[10:11].repeat(40, 0), sign("other"), second])


def compare(page, site, reference, frames, clips=(), base=None, examples=()):
    """The module's utterances, after checking them and its predictions against Python's with `reference`."""
    write_site(base if examples else reference, site / "model")
    # An uneven camera, which stalls once.
    times = np.random.default_rng(0).uniform(0.025, 0.045, len(frames)).cumsum()
    times[-35:] += 1.5
    files = (site / f"{number}.bin" for number in range(1000))
    found = page.evaluate(
        RUN,
        {
            "model": "model/model.json",
            "examples": [{"label": label, "frames": save_frames(clip, next(files))} for label, clip in examples],
            "clips": [save_frames(clip, next(files)) for clip in clips],
            "frames": save_frames(frames, next(files)),
            "times": times.tolist(),
        },
    )

    def described(prediction, **others):
        confidence = pytest.approx(prediction.probability, abs=0.03)  # the runtimes round int8 differently
        return {"answer": str(prediction), "doubt": prediction.doubt, "confidence": confidence, **others}

    stream = slr_tf.Stream(recognizer := slr_tf.Recognizer(reference), doubtful=True)
    heard = [*filter(None, map(stream.feed, frames, times.tolist())), *iter(stream.flush, None)]
    assert len(heard) >= 3
    assert found["predictions"] == [described(recognizer.predict(clip)) for clip in clips]
    assert found["utterances"] == [described(each.prediction, start=each.start, end=each.end) for each in heard]
    assert found["model"]["minSimilarity"] == pytest.approx(recognizer.metadata.min_similarity, abs=0.01)
    glimpse_threshold = recognizer.metadata.calibration.glimpse_threshold
    assert found["model"]["calibration"]["glimpse_threshold"] == pytest.approx(glimpse_threshold, abs=0.03)
    return [each["answer"] for each in found["utterances"] if not each["doubt"]]


def test_signs(page, site, glosser_model):
    clips = [sign(NAMES[0]), sign("other"), sign(NAMES[1])[9:11], rest(sign("a")), sign("a")[:0], *awkward_clips()[2:]]
    assert set(compare(page, site, glosser_model, signing(NAMES), clips)) >= set(NAMES[:2])
    for released in ("glosser", "ensemble"):
        compare(page, site, RELEASED / f"{released}.tflite", signing(NAMES), clips)


def test_fingerspelling(page, site, phrase_model):
    words = [Signer.number(0).spell(word, np.random.default_rng(0)) for word in ("abc", "cab ba", "bb", "acbacb")]
    for model in (phrase_model, RELEASED / "conformer.tflite"):
        assert len(compare(page, site, model, with_rests(words), [*words, words[0][:0], *awkward_clips()[:2]])) >= 3


def test_glosses(page, site, job):  # noqa: F811
    sentences = [Signer.number(0).sentence(names, np.random.default_rng(0)) for names in (NAMES[:3], NAMES[2::-2])]
    heard = compare(page, site, next(job.glob("*.tflite")), with_rests([*sentences, sentences[0]]), sentences)
    assert len(heard[0].split()) > 1


def teach(folder, examples, base=None):
    rows = [f"{number}.npy,{label}\n" for number, (label, _) in enumerate(examples)]
    folder.mkdir()
    (folder / "index.csv").write_text("path,sign\n" + "".join(rows))
    for number, (_, clip) in enumerate(examples):
        np.save(folder / f"{number}.npy", clip)
    return slr_tf.teach(folder, folder / "model.tflite", base=base).path


@pytest.mark.parametrize("base", ["encoder", "taught", "trained"])
def test_teaching(page, site, glosser_model, base, tmp_path):
    names = ["new", "newer", NAMES[0]]
    examples = [(name, sign(name, signer, 1)) for count, name in enumerate(names) for signer in range(3 - count)]
    if base == "taught":
        model = teach(tmp_path / "base", [(name, sign(name, signer)) for name in NAMES for signer in (4, 5)])
    else:
        model = glosser_model if base == "trained" else None
    clips = [*(sign(name, 6) for name in (*names, *NAMES, "other")), sign("new")[9:11], rest(sign("new"))]
    reference = teach(tmp_path / "data", examples, model)
    assert "new" in compare(page, site, reference, signing(names), clips, model, examples)


def test_held_shapes(page, site, tmp_path):
    def shape(letter, signer):
        clip = Signer.number(signer).spell(letter * 3, np.random.default_rng(0))
        return clip[np.isfinite(clip[:, HANDS, 0]).any(1)][2:3]

    examples = [(letter, shape(letter, signer)) for letter in "abc" for signer in (0, 1)]
    frames = with_rests(
        [np.concatenate([shape(letter, 0).repeat(18, 0) for letter in word]) for word in ("abca", "ab")]
    )
    heard = compare(page, site, teach(tmp_path / "data", examples), frames, examples=examples)
    assert "".join(heard).startswith("abcaa")


def test_names_are_spelled_as_in_python(page):
    names = ["  Thank \t you. ", "ＡＢ１２！", "cafe\u0301\u200b", "Straße", "a\u00a0b", "ΟΔΟΣ", "نعم\u200f"]  # noqa: RUF001
    script = """async (names) => {
      const { asName, loosely } = await import("./slr_tf/names.js");
      return names.map((name) => [asName(name), loosely(asName(name)) === loosely(asName(name.toUpperCase()))]);
    }"""
    expected = [[as_name(name), loosely(as_name(name)) == loosely(as_name(name.upper()))] for name in names]
    assert page.evaluate(script, names) == expected


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("Recognizer.load('missing.json')", r"missing.json could not be loaded \(HTTP 404\)"),
        ("base.predict([frame])", "knows no signs yet"),
        ("teach(base, [{ label: 'a', frames: [new Float32Array(1629)] }])", "an example of a shows no hand"),
        ("teach(base, ['a', 'A.'].map((label) => ({ label, frames: [frame] })))", "must be spelled alike"),
        ("taught.predict(Array(257).fill(frame))", "257 frames is past the limit of 256"),
        ("stream.feed(frame.map((value) => 640 * value), 0)", "not pixels"),
        ("stream.feed(frame.slice(3), 0)", "543 x 3 values"),
        ("stream.feed({ landmarks: [] }, 0)", "a frame is a HolisticLandmarkerResult"),
        ("stream.feed(frame)", "must be a number of seconds"),
        ("Promise.all([2, 1].map((time) => stream.feed(frame, time)))", "time went back"),
        ("Promise.all([0, 33, 66, 99, 132].map((time) => stream.feed(frame, time)))", "give times in seconds"),
    ],
)
def test_mistakes_are_named(page, site, code, message):
    script = f"""async (address) => {{
      const {{ Recognizer, Stream, teach }} = await import("./slr_tf/index.js");
      const [base, [frame]] = [(window.base ??= await Recognizer.load("model.json")), await framesAt(address)];
      const taught = await teach(base, [{{ label: "a", frames: [frame] }}]);
      const stream = new Stream(taught);
      await {code};
    }}"""
    with pytest.raises(Exception, match=message):
        page.evaluate(script, save_frames(sign("a")[:1], site / "frame.bin"))


def test_the_manuals_example_has_the_declared_types(site, node_modules):
    examples = [block.partition("```")[0] for block in (ROOT / "docs/web.md").read_text().split("```js\n")[1:]]
    (site / "example.mjs").write_text("".join(examples))
    options = ["--noEmit", "--strict", "--allowJs", "--checkJs", "--target", "es2023", "--moduleResolution", "bundler"]
    done = subprocess.run(
        [node_modules / ".bin/tsc", *options, "example.mjs"], cwd=site, capture_output=True, text=True
    )
    assert examples
    assert done.returncode == 0, done.stdout
