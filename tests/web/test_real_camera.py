"""The whole site with MediaPipe itself, and a fake camera that plays a real video."""

import av
from benchmarks.chromium import FRAMES_AT, chromium, save_frames, serving
from playwright.sync_api import expect

import slr_tf
from slr_tf.__main__ import main
from tests.web.support import camera_flags, clock, sign, write_browser_video

# With no GPU the tracker manages two or three frames a second. So the camera and the page's clock run this much slower.
SLOWER = 4
PHONE = {"width": 360, "height": 640}
PATIENT = {"timeout": 300_000}
# The camera has only one sign, so a synthetic one gives the model a choice.
SAVE_OTHER_SIGN = """async (address) => {
  const [{ saveTake }, frames] = [await import("./page/storage.js"), await framesAt(address)];
  await saveTake({ label: "other", frames, times: frames.map((_, at) => at / 30), aspect: 1 });
}"""


def test_a_sign_from_the_camera_is_taught_kept_and_recognised(video, node_modules, bundles, tmp_path):
    with av.open(video) as container:
        images = [frame.to_ndarray(format="rgb24", width=360, height=480) for frame in container.decode(video=0)]
    site, takes, model = tmp_path / "site", tmp_path / "takes.zip", tmp_path / "model.tflite"
    local = [
        "--out",
        str(site),
        "--packages",
        str(node_modules),
        "--tracker",
        str(bundles / "holistic_landmarker.task"),
    ]
    assert main(["web", *local]) == 0
    camera = camera_flags(tmp_path / "camera.y4m", [*images, *images[:10], *images[9::-1]], 32 // SLOWER)
    with serving(site) as address, chromium(camera) as browser:
        context, requests = browser.new_context(permissions=["camera"], viewport=PHONE), []
        context.on("request", lambda request: requests.append((request.method, address in request.url)))
        context.add_init_script(clock(SLOWER))
        (page := context.new_page()).goto(address)
        page.evaluate(FRAMES_AT)
        page.evaluate(SAVE_OTHER_SIGN, save_frames(sign("other"), site / "other.bin"))
        page.reload()
        page.get_by_label("Name").fill("claw")
        page.get_by_label("Takes").select_option("1")
        page.get_by_role("button", name="Start camera").click()
        # The take must start while the hand is down.
        for status in ("Watching for signs", "Hands are out of view"):
            expect(page.locator("#status")).to_contain_text(status, **PATIENT)
        page.get_by_role("button", name="Record", exact=True).click()
        expect(page.locator("#status")).to_contain_text("Get ready", **PATIENT)
        page.evaluate("skip(3)")
        expect(page.locator("#answers strong").first).to_have_text("claw", **PATIENT)

        page.reload()
        expect(page.locator("#signs h3")).to_have_text(["other", "claw"], **PATIENT)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download takes").click()
        download.value.save_as(takes)
        assert slr_tf.write_records(takes, tmp_path / "records").labels == ("claw", "other")

        # In another browser, a model that Python taught from the download finds the sign in a video file.
        assert main(["teach", str(takes), "--out", str(model)]) == 0
        assert main(["web", str(model), *local]) == 0
        write_browser_video(tmp_path / "sign.webm", images[10:52:2], 15)
        (page := browser.new_page(viewport=PHONE)).goto(address)
        expect(page.get_by_role("alert")).to_contain_text("Ready", **PATIENT)
        page.locator("#file").set_input_files(tmp_path / "sign.webm")
        expect(page.locator("#status")).to_contain_text("Finished", **PATIENT)
        assert page.locator("#answers strong").all_inner_texts() == ["claw"], page.inner_text("#stage")
    assert set(requests) == {("GET", True)}
