"""Word error rates on sentences that were composed from isolated signs.

`--data` is a data set of sentences. If its train.csv says in `starts` and `ends` at which frames each sign lies, the
sentences are scored a second time with transitions of another shape.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

import slr_tf
from benchmarks.streaming import model_of
from benchmarks.workbench import Workbench
from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import LEFT_HAND, POSE, RIGHT_HAND, WRISTS, Clip
from slr_tf.runtime.transcript import transcribe_frames

FPS = 25


def sentences(bench: Workbench) -> None:
    if not bench.data:
        raise InputError("name a data set of sentences with --data")
    rows = pd.read_csv(bench.data / "train.csv", keep_default_na=False).query("split == 'val'")
    clips = [slr_tf.read_landmarks(bench.data / path) for path in rows.path]
    sets = {"as composed": clips}
    if "starts" in rows:
        rng = np.random.default_rng(0)
        sets["curved transitions"] = [
            join(cut_signs(*each), rng) for each in zip(clips, rows.starts, rows.ends, strict=True)
        ]
    for run in bench.runs:
        recognizer = slr_tf.Recognizer(model_of(run, bench))
        readers: dict[str, Callable[..., list[str]]] = {"stream": streamed, "transcript": transcribed}
        if recognizer.task.per_frame:
            readers = {"predict": lambda model, clip: model.predict(clip).text.split(), "stream": streamed}
        for name, each in sets.items():
            for way, read in readers.items():
                print(f"{run}, {name}, {way}: {measure(partial(read, recognizer), each, rows.glosses)}", flush=True)


def measure(read: Callable[[Clip], list[str]], clips: Sequence[Clip], truths: Sequence[str]) -> str:
    start = time.process_time()
    answers = list(map(read, clips))
    milliseconds = 1000 * (time.process_time() - start) / sum(map(len, clips))
    meant = [truth.split() for truth in truths]
    errors = sum(Levenshtein.distance(*pair) for pair in zip(answers, meant, strict=True))
    return f"word error rate {errors / sum(map(len, meant)):.3f}, {milliseconds:.2f} ms per frame"


def streamed(recognizer: slr_tf.Recognizer, clip: Clip) -> list[str]:
    stream = slr_tf.Stream(recognizer, FPS)
    heard = [*filter(None, map(stream.feed, clip)), *iter(stream.flush, None)]
    return [word for each in heard for word in each.answer.split()]


def transcribed(recognizer: slr_tf.Recognizer, clip: Clip) -> list[str]:
    return [each.answer for each in transcribe_frames(recognizer, ((at / FPS, frame) for at, frame in enumerate(clip)))]


def cut_signs(clip: Clip, starts: str, ends: str) -> list[Clip]:
    return [clip[int(start) : int(end)] for start, end in zip(starts.split(), ends.split(), strict=True)]


def join(signs: Sequence[Clip], rng: np.random.Generator) -> Clip:
    """With transitions of 2 to 10 frames that ease along a shaky arc. The hand changes shape early or late."""
    pieces = [signs[0]]
    for sign in signs[1:]:
        first, last = pieces[-1][-1], sign[0]
        progress = np.linspace(0, 1, rng.integers(4, 13))[1:-1, None, None]
        eased = (1 - np.cos(np.pi * progress)) / 2
        way = first + (last - first) * eased
        for hand, wrist in zip((list(LEFT_HAND), list(RIGHT_HAND)), WRISTS, strict=True):
            # A hand that is seen at only one end follows its arm for half of the way.
            before, after = (end[hand] - end[wrist] for end in (first, last))
            shape = before + (after - before) * eased ** rng.choice([0.4, 2.5])
            shape = np.where(np.isnan(shape), np.where(progress < 0.5, before, after), shape)
            arc = np.sin(np.pi * progress) * rng.normal(0, 0.05, 3) * (1, 1, 0)
            way[:, wrist : POSE[23] : 2] += arc
            way[:, hand] = way[:, [wrist]] + shape + rng.normal(0, 0.003, shape.shape)
        pieces += [way, sign]
    return np.concatenate(pieces).astype(np.float32)
