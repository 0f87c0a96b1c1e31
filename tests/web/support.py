"""Cameras for Chromium, and a stand-in for MediaPipe that costs no time."""

import json

import av
import numpy as np
from playwright.sync_api import expect

from slr_tf.core.landmarks import HANDS, PARTS, WRISTS
from slr_tf.datasets.synthetic.signer import Signer

_STAND_IN = """
const scenes = %s;
let scene = scenes.rest, shown = 0, delay = 0;
new BroadcastChannel("stand-in").onmessage = ({ data }) => ([scene, shown, delay] = [scenes[data.scene], 0, data.delay]);
const detectForVideo = () => {
  for (const end = performance.now() + delay; performance.now() < end; );
  return scene[Math.min(shown++, scene.length - 1)];
};
const onGpu = { detectForVideo() { throw new Error("No support of gather"); } };
const createFromOptions = (_, { baseOptions }) => (baseOptions.delegate === "GPU" ? onGpu : { detectForVideo });
var Vision = { FilesetResolver: { forVisionTasks() {} }, HolisticLandmarker: { createFromOptions } };
"""  # noqa: E501
_FIELDS = {"left_hand": "leftHandLandmarks", "pose": "poseLandmarks", "right_hand": "rightHandLandmarks"}


def sign(name, signer=0, seed=0):
    return Signer.number(signer).sign(name, np.random.default_rng(seed))


def rest(clip, frames=20):
    """The same signer with the hands lowered out of view."""
    lowered = np.repeat(clip[-1:], frames, 0)
    lowered[:, HANDS], lowered[:, WRISTS, 1] = np.nan, 1.1
    return lowered


def use_stand_in(site, scenes):
    """In place of MediaPipe, the site's tracker plays the clip that `play` names, and then stays on its last frame."""

    def result(frame):
        parts = {field: frame[list(PARTS[part])].astype(float).round(4).tolist() for part, field in _FIELDS.items()}
        found = {field: [dict(zip("xyz", point, strict=True)) for point in part] for field, part in parts.items()}
        return {field: [] if np.isnan(points[0]["x"]) else [points] for field, points in found.items()}

    script = _STAND_IN % json.dumps({name: list(map(result, clip)) for name, clip in scenes.items()})
    (site / "runtimes/@mediapipe/tasks-vision/vision_bundle.js").write_text(script)


def play(page, scene, delay=0):
    """`delay` is the milliseconds that the stand-in takes for each frame."""
    page.evaluate(
        "(message) => new BroadcastChannel('stand-in').postMessage(message)", {"scene": scene, "delay": delay}
    )


def record(page, name, scenes):
    """Record a take of each scene, by keyboard."""
    page.get_by_label("Takes").select_option(str(len(scenes)))
    page.get_by_label("Name").fill(name)
    page.keyboard.press("Enter")
    for number, scene in enumerate(scenes, 1):
        expect(page.locator("#status")).to_have_text(f"Get ready: {name}, take {number} of {len(scenes)}")
        page.evaluate("skip(3)")
        expect(page.locator("#status")).to_contain_text("Sign now")
        play(page, scene)
    expect(page.locator("#advice")).to_contain_text("is ready")


def clock(slower=None):
    """A script that replaces the page's clock, which `skip(seconds)` then moves on.

    It runs `slower` than the real one, or else by 1/30 s for each picture, however busy the computer is.
    """
    time = f"real() / {slower}" if slower else "(1000 * pictures) / 30"
    return f"""{{
      const [real, grab] = [performance.now.bind(performance), createImageBitmap];
      let [skipped, pictures] = [0, 0];
      window.createImageBitmap = (source) => (pictures++, grab(source));
      window.skip = (seconds) => (skipped += 1000 * seconds);
      performance.now = () => skipped + {time};
    }}"""


def camera_flags(path, images, rate):
    """Chromium's flags for a camera that shows these pictures in a loop."""
    _encode(path, "rawvideo", images, rate)
    return ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={path}"]


def write_browser_video(path, images, rate):
    _encode(path, "libvpx", images, rate, {"deadline": "realtime", "b": "2M"})


def _encode(path, codec_name, images, rate, options=None):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec_name, rate, options)
        codec = stream.codec_context
        (codec.height, codec.width), codec.pix_fmt = images[0].shape[:2], "yuv420p"
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")))
        container.mux(stream.encode())
