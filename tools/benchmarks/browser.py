"""The time that the model and the stream add to the tracker in Chromium, and their answers beside Python's."""

import time
from pathlib import Path

import numpy as np

import slr_tf
from benchmarks.chromium import FRAMES_AT, chromium, install_packages, save_frames, serving
from benchmarks.streaming import RESTS
from benchmarks.untidy import FPS
from benchmarks.workbench import Workbench
from slr_tf.core.landmarks import Clip
from slr_tf.datasets import synthetic
from slr_tf.web.site import write_site

_CLIPS = 40
_FEED = """async ({ address, fps }) => {
  const { Recognizer, Stream } = await import("./slr_tf/index.js");
  window.frames_ ??= {};
  const frames = (frames_[address] ??= await framesAt(address));
  const stream = new Stream((window.recognizer ??= await Recognizer.load("model.json")), { doubtful: true });
  const heard = [];
  for (const [at, frame] of frames.entries()) heard.push(...(await stream.feed(frame, at / fps)));
  return [...heard, ...(await stream.flush())].map(({ answer, start, end }) => [answer, start, end]);
}"""


def browser(bench: Workbench) -> None:
    records = bench.records(synthetic.write_signs)
    clips = list(records.read(records.select("val").sample(frac=1, random_state=0).head(_CLIPS)))
    packages = install_packages(bench.folder / "npm")
    for run in bench.runs:
        model = slr_tf.convert([run], bench.folder / "model.tflite").path
        measure(model, clips, bench.folder / "site", packages)


def measure(model: Path, clips: list[Clip], site: Path, packages: Path) -> None:
    write_site(model, site, packages=packages)
    rest = RESTS["hands out of view for 1 s"]
    recordings = {
        "with a rest after each sign": np.concatenate([part for clip in clips for part in (clip, rest(clip))]),
        "with no rests": np.concatenate(clips),
    }
    with serving(site) as address, chromium() as program:
        (page := program.new_page()).goto(address)
        page.evaluate(FRAMES_AT)
        (tools := page.context.new_cdp_session(page)).send("Performance.enable")

        def thread_seconds() -> float:
            return next(
                each["value"]
                for each in tools.send("Performance.getMetrics")["metrics"]
                if each["name"] == "ThreadTime"
            )

        for number, (name, frames) in enumerate(recordings.items()):
            arguments = {"address": save_frames(frames, site / f"{number}.bin"), "fps": FPS}
            page.evaluate(_FEED, arguments)  # loads the frames, and lets the browser optimise the code
            wall, cpu = time.perf_counter(), thread_seconds()
            found = page.evaluate(_FEED, arguments)
            wall, cpu = (1000 * each / len(frames) for each in (time.perf_counter() - wall, thread_seconds() - cpu))
            stream = slr_tf.Stream(slr_tf.Recognizer(model), doubtful=True)
            heard = [*(stream.feed(frame, at / FPS) for at, frame in enumerate(frames)), *iter(stream.flush, None)]
            expected = [[each.answer, each.start, each.end] for each in heard if each]
            same = sum(each in expected for each in found)
            print(
                f"{len(frames):,} frames {name}: {wall:.2f} ms a frame ({cpu:.2f} ms of CPU); "
                f"{same} of its {len(found)} answers are among Python's {len(expected)}, with the same times"
            )
