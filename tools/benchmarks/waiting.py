"""Stages that measure what users wait for around a model: tracking, and whole commands."""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import count, pairwise
from pathlib import Path

import av
import numpy as np

import slr_tf
from benchmarks.timing import compare
from benchmarks.workbench import Workbench
from slr_tf.core.landmarks import HANDS
from slr_tf.core.options import DataOptions
from slr_tf.datasets import synthetic
from slr_tf.readers.video import read_video
from slr_tf.tracking import cache

_IDLE_FRAMES, _SWAYING_FRAMES = 30, 5


def tracking(bench: Workbench) -> None:
    """Needs --data, one video of a sign at 30 frames a second that starts and ends at rest."""
    os.environ[cache.SETTING] = cache.OFF
    outs = (bench.folder / str(number) for number in count())

    def extract(videos: Path, every_frame: bool) -> None:
        slr_tf.extract_landmarks(videos, next(outs), options=DataOptions(every_frame=every_frame), workers=1)

    for name, video in compose_videos(_video(bench), bench.folder).items():
        (video.parent / "index.csv").write_text(f"path,sign\n{video.name},sign\n")
        print(name)
        contenders: dict[str, Callable[[], object]] = {
            "extract --every-frame": partial(extract, video.parent, True),
            "extract": partial(extract, video.parent, False),
        }
        compare(contenders, 1, rounds=2)
        every, spared = (read_video(video, every_frame)[:, HANDS, :2] for every_frame in (True, False))
        seen = [int(np.isfinite(hands).any((1, 2)).sum()) for hands in (spared, every)]
        apart = np.nanmedian(np.linalg.norm(every - spared, axis=-1))
        print(f"a hand in {seen[0]} frames for {seen[1]}; its points lie a median {apart:.4f} of the image apart")


def compose_videos(source: Path, folder: Path) -> dict[str, Path]:
    """The video as it is, with a blend between each two frames, and with its ends played back and forth."""
    with av.open(source) as container:
        images = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    doubled = [each for first, second in pairwise(images) for each in (first, first // 2 + second // 2)]
    sway = [_SWAYING_FRAMES - abs((at + 1) % (2 * _SWAYING_FRAMES) - _SWAYING_FRAMES) for at in range(_IDLE_FRAMES)]
    idle = [*(images[at] for at in sway[::-1]), *images, *(images[-1 - at] for at in sway)]
    kinds = {"30 fps": (images, 30), "60 fps": (doubled, 60), "30 fps, a second more of rest at each end": (idle, 30)}
    paths = {name: folder / f"video-{number}/video.mp4" for number, name in enumerate(kinds)}
    for name, (frames, rate) in kinds.items():
        paths[name].parent.mkdir(exist_ok=True)
        with av.open(paths[name], "w") as container:
            stream = container.add_stream("libx264", rate, {"crf": "20", "preset": "veryfast"})
            stream.height, stream.width = frames[0].shape[:2]
            for image in frames:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
            container.mux(stream.encode())
    return paths


def tracked_before(bench: Workbench) -> None:
    """Needs --data, one video, and --runs, a run or a .tflite file. Each command is a whole process."""
    command = partial(_command, "predict", _model(bench), _video(bench))
    contenders: dict[str, Callable[[], object]] = {
        "predict, with no cache": partial(command, cached=cache.OFF),
        "predict, tracked before": partial(command, cached=str(bench.folder)),
    }
    compare(contenders, 1, rounds=3)


def evaluate(bench: Workbench) -> None:
    """Needs --runs, a run or a .tflite file for the signs of --data. Each command is a whole process."""
    data, records = bench.data_or(synthetic.write_signs), bench.records(synthetic.write_signs)
    command = partial(_command, "evaluate", _model(bench))
    print(f"{len(records.select('test' if records.has('test') else 'val'))} clips, timed together")
    contenders: dict[str, Callable[[], object]] = {
        "evaluate MODEL.tflite RECORDS": partial(command, records.path),
        "evaluate MODEL.tflite DATA": partial(command, data),
    }
    compare(contenders, 1, rounds=3)


def _video(bench: Workbench) -> Path:
    if not (bench.data and bench.data.is_file()):
        raise slr_tf.InputError("name one video with --data")
    return bench.data


def _model(bench: Workbench) -> Path:
    if not bench.runs:
        raise slr_tf.InputError("name a run or a .tflite file with --runs")
    if Path(bench.runs[0]).is_file():
        return Path(bench.runs[0])
    return slr_tf.convert(bench.runs, bench.folder / "model.tflite").path


def _command(*words: object, cached: str = cache.OFF) -> None:
    environment = os.environ | {cache.SETTING: cached}
    subprocess.run([sys.executable, "-m", "slr_tf", *map(str, words)], env=environment, check=True, capture_output=True)
