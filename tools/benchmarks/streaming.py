"""Streaming, on validation clips joined into one run of frames."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

import slr_tf
from benchmarks.building import _cost
from benchmarks.untidy import FPS
from benchmarks.workbench import Workbench
from slr_tf.core.landmarks import HANDS, Clip
from slr_tf.datasets import synthetic
from slr_tf.runtime import Utterance

_JITTER = 0.001


def _out_of_view(clip: Clip, frames: int) -> Clip:
    rest = np.repeat(clip[-1:], frames, 0)
    rest[:, HANDS] = np.nan
    return rest


def _still(clip: Clip, frames: int) -> Clip:
    return clip[-1] + np.random.default_rng(0).normal(0, _JITTER, (frames, *clip.shape[1:])).astype(np.float32)


RESTS: dict[str, Callable[[Clip], Clip]] = {
    "hands out of view for 1 s": lambda clip: _out_of_view(clip, FPS),
    "nobody in view for 0.5 s": lambda clip: np.full((FPS // 2, *clip.shape[1:]), np.nan, np.float32),
    "the last posture held for 1 s": lambda clip: _still(clip, FPS),
}


def streaming(bench: Workbench) -> None:
    records = bench.records(synthetic.write_signs)
    rows = records.select("val")
    clips = list(records.read(rows))
    for run in bench.runs:
        recognizer = slr_tf.Recognizer(model_of(run, bench))
        for name, rest in RESTS.items():
            figures = measure_stream(recognizer, clips, rows.label.tolist(), rest)
            print(f"{run}, {name}:", ", ".join(f"{key} {value:.3f}" for key, value in figures.items()), flush=True)


def long_transcript(bench: Workbench) -> None:
    """The time and the peak memory of `transcribe`, on synthetic signs with no rests between them."""
    signs, recording = np.concatenate(synthetic.sample_clips(20)), bench.folder / "recording.npy"
    for run in bench.runs:
        for minutes in (2, 60):
            frames = np.lib.format.open_memmap(recording, "w+", np.float32, (60 * FPS * minutes, *signs.shape[1:]))
            for start in range(0, len(frames), len(signs)):
                frames[start : start + len(signs)] = signs[: len(frames) - start]
            del frames
            cost = _cost("transcribe", model_of(run, bench), recording, "--fps", FPS, "--out", bench.folder / "a.vtt")
            print(f"{run}, {minutes} minutes: {cost}", flush=True)


def model_of(run: str, bench: Workbench) -> Path:
    """A run's default export. An exported model is taken as it is."""
    return slr_tf.convert([run], bench.folder / "model.tflite").path if Path(run).is_dir() else Path(run)


def measure_stream(
    recognizer: slr_tf.Recognizer, clips: Sequence[Clip], truths: Sequence[str], rest: Callable[[Clip], Clip]
) -> dict[str, float]:
    """`found` is a share of the clips that are recognised on their own, and `false` one of the stream's answers.

    An answer belongs to the clip in which it starts. It is false unless it is the first there to have the right sign.
    """
    utterances: list[Utterance] = []
    stream, ends, seconds = slr_tf.Stream(recognizer, FPS), [0], 0.0
    for clip in clips:
        frames = np.concatenate([clip, rest(clip)])
        ends.append(ends[-1] + len(frames))
        start = time.process_time()
        utterances += filter(None, map(stream.feed, frames))
        seconds += time.process_time() - start
    utterances += iter(stream.flush, None)
    owners = np.searchsorted(ends, [each.start * FPS + 0.5 for each in utterances]) - 1
    found = {owner for owner, each in zip(owners, utterances, strict=True) if each.answer == truths[owner]}
    right = {number for number, clip in enumerate(clips) if str(recognizer.predict(clip)) == truths[number]}
    return {
        "found": len(found & right) / len(right),
        "false": 1 - len(found) / max(len(utterances), 1),
        "ms per frame": 1000 * seconds / ends[-1],
    }
