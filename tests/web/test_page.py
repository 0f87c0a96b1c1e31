"""The page in Chromium, with a stand-in for MediaPipe. test_real_camera.py has the real one."""

import re
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest
from benchmarks.chromium import chromium, serving
from playwright.sync_api import expect

import slr_tf
from slr_tf.web.site import write_site
from tests.support import ROOT
from tests.web.support import camera_flags, clock, play, record, rest, sign, use_stand_in, write_browser_video

MARKUP, FORMULA = '<img src=x onerror="document.title=1">, "é"', "=1+1"
SCENES = {name: np.concatenate([sign(name), rest(sign(name), 1)]) for name in ("first", "second")}
SCENES |= {"rest": rest(sign("first"), 1), "nobody": np.full((1, 543, 3), np.nan, np.float32)}
GREY = np.full((48, 64, 3), 90, np.uint8)
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def site(tmp_path_factory, node_modules, bundles):
    folder = tmp_path_factory.mktemp("host") / "signs"
    write_site(None, folder, packages=node_modules, tracker=bundles / "holistic_landmarker.task")
    use_stand_in(folder, SCENES)
    return folder


@pytest.fixture(scope="module")
def visit(site, tmp_path_factory):
    """`with visit() as page`. The site is not at its host's root, and nothing may be asked of another host."""
    flags = camera_flags(tmp_path_factory.mktemp("camera") / "camera.y4m", [GREY], 30)
    with serving(site.parent) as address, chromium(flags) as browser:

        @contextmanager
        def get(path="signs/", permissions=("camera", "clipboard-read", "clipboard-write"), has_real_clock=False):
            with browser.new_context(permissions=permissions, viewport={"width": 360, "height": 640}) as context:
                faults = []
                context.on("request", lambda request: address in request.url or faults.append(request.url))
                context.on("weberror", lambda error: faults.append(error.error))
                context.add_init_script(clock(1 if has_real_clock else None))
                (page := context.new_page()).goto(address + path)
                yield page
                assert page.evaluate("document.documentElement.scrollWidth") == 360
                assert not faults

        yield get


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_signs_are_recorded_taught_kept_and_downloaded(visit, tmp_path):
    with visit() as page:
        expect(page.get_by_role("alert")).to_contain_text("No signs yet")
        record(page, MARKUP, ["first"])
        record(page, FORMULA, ["second", "second", "first"])
        button(page, f"Take 3 of {FORMULA}").press("Enter")
        page.keyboard.press("Shift+Tab")
        page.keyboard.press("Enter")
        expect(page.locator(".take")).to_have_count(3)

        page.reload()
        expect(page.locator("#signs h3")).to_have_text([MARKUP, FORMULA])
        button(page, "Start camera").press("Enter")
        expect(page.locator("#status")).to_have_text("Hands are out of view")
        for count, scene in enumerate(("second", "first"), 1):
            play(page, scene)
            expect(page.locator("#answers li")).to_have_count(count)
        expect(page.locator("#answers span").first).to_contain_text("%")
        button(page, "Copy").press("Enter")
        expect(button(page, "Copied")).to_be_visible()
        assert page.evaluate("navigator.clipboard.readText()") == f"{FORMULA} {MARKUP}"
        assert (page.title(), page.locator("main img").count()) == ("Sign recogniser", 0)
        with page.expect_download() as download:
            button(page, "Download takes").press("Enter")
        download.value.save_as(takes := tmp_path / "takes.zip")

    assert zipfile.ZipFile(takes).testzip() is None
    assert b'"\'=1+1"' in zipfile.ZipFile(takes).read("index.csv")
    assert set(slr_tf.write_records(takes, tmp_path / "records").labels) == {MARKUP, FORMULA}
    recognizer = slr_tf.Recognizer(slr_tf.teach(takes, tmp_path / "model.tflite").path)
    assert [recognizer.predict(sign(name)).label for name in ("first", "second")] == [MARKUP, FORMULA]


def test_it_says_what_the_camera_does_not_show(visit):
    with visit() as page:
        page.get_by_label("Name").fill("hello")
        page.keyboard.press("Enter")
        expect(page.locator("#countdown")).not_to_be_empty()
        for status in ("Sign now", "Hands are out of view"):
            page.evaluate("skip(7)")
            expect(page.locator("#status")).to_contain_text(status)
        expect(page.locator("#advice")).to_contain_text("No raised hand was seen")
        button(page, "Record").click()
        page.keyboard.press("Escape")
        expect(page.locator("#advice")).to_have_text("Recording was stopped.")
        play(page, "nobody")
        expect(page.locator("#status")).to_have_text("Nobody is in view")
        assert page.locator(".take").count() == 0
        camera = page.evaluate_handle("document.querySelector('video').srcObject")
        button(page, "Stop camera").click()
        assert not camera.evaluate("(camera) => camera.active")


def test_a_slow_tracker_drops_a_cameras_frames_and_does_not_lag(visit):
    script = """async () => {
      const { Tracker } = await import("./slr_tf/index.js");
      const tracker = await Tracker.load({ delegate: "GPU" }); // where the stand-in fails, so it goes on with the CPU
      const [video, lags] = [document.querySelector("video"), []];
      new BroadcastChannel("stand-in").postMessage({ scene: "rest", delay: 200 });
      video.srcObject = await navigator.mediaDevices.getUserMedia({ video: true });
      let previous = 0;
      for await (const { time } of tracker.follow(video)) {
        // Each picture was taken after the one before it was finished, so none waited in a queue.
        lags.push([time - previous, (previous = performance.now() / 1000) - time]);
        if (lags.length === 7) return lags.slice(2);
      }
    }"""
    with visit(has_real_clock=True) as page:
        since_last_answer, tracking = np.transpose(page.evaluate(script))
    assert (since_last_answer >= 0).all()
    assert (tracking > 0.19).all()


def test_a_denied_camera_and_bad_files_are_explained(visit, tmp_path):
    (tmp_path / "<b>notes.mp4").write_text("not a video")
    write_browser_video(tmp_path / "grey.webm", [GREY] * 10, 30)
    with visit(permissions=()) as page:
        button(page, "Start camera").click()
        expect(page.get_by_role("alert")).to_contain_text("The camera is blocked")
        page.locator("#file").set_input_files(tmp_path / "<b>notes.mp4")
        expect(page.get_by_role("alert")).to_contain_text("<b>notes.mp4 is not a video")
        script = "(bytes) => { const drop = new DataTransfer(); drop.items.add(new File([new Uint8Array(bytes)], 'a.webm')); return drop; }"  # noqa: E501
        dropped = page.evaluate_handle(script, list((tmp_path / "grey.webm").read_bytes()))
        page.dispatch_event("#stage", "drop", {"dataTransfer": dropped})
        expect(page.locator("#status")).to_have_text("Finished: no hands were seen")


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("model-*.bin", "The model could not be loaded.*truncated"),
        ("runtimes/@litertjs/core/dist/index.js", "The model could not be loaded.*LiteRT.js could not be loaded"),
        ("runtimes/*.task", "The tracker could not be loaded.*HTTP 404"),
    ],
)
def test_a_broken_upload_is_explained(visit, site, pattern, message):
    (file,) = site.glob(pattern)
    whole = file.read_bytes()
    file.write_bytes(whole[:1000]) if "truncated" in message else file.unlink()
    try:
        with visit() as page:
            if "tracker" in message:
                button(page, "Start camera").click()
            expect(page.get_by_role("alert")).to_contain_text(re.compile(message, re.DOTALL))
    finally:
        file.write_bytes(whole)


def test_the_page_may_reach_no_other_address(visit, site):
    with serving(site) as other, visit() as page:
        script = """(address) => new Promise((resolve) => {
          addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
          fetch(address, { mode: "no-cors" }).then(() => resolve("reached"), () => {});
        })"""
        assert page.evaluate(script, other) == "connect-src"


def test_a_released_model_says_that_it_cannot_learn(visit, site, node_modules):
    write_site(ROOT / "tests/released/0.1.0/exports/glosser.tflite", site.with_name("old"), packages=node_modules)
    with visit("old/") as page:
        expect(page.get_by_role("alert")).to_contain_text("Ready")
        expect(page.locator("#advice")).to_contain_text("cannot learn")
        expect(page.locator("summary")).to_contain_text("The model knows")
