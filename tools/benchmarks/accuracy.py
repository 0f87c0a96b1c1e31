"""Stages that measure the answers of trained runs, on validation clips."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import softmax

import slr_tf
from benchmarks.untidy import CAMERAS, glimpse
from benchmarks.untidy_spelling import Habits
from benchmarks.workbench import Workbench
from slr_tf.core.errors import InputError
from slr_tf.datasets import synthetic
from slr_tf.runs.calibration import HeldOut, calibrate
from slr_tf.tasks.signs import SignPrediction

_BINS = 10


def members(bench: Workbench) -> None:
    """Each run, and all together with their recipes' weights, which no validation clip has helped to choose."""
    runs = [slr_tf.Run(path) for path in bench.runs]
    held_out, task = HeldOut.shared_by([run.data_summary for run in runs]), runs[0].model.task
    logits, weights = np.array(held_out.logits), [run.info.settings["ensemble_weight"] for run in runs]
    rows = dict(zip(bench.runs, logits, strict=True))
    rows["the sum of their logits"] = np.tensordot(weights, logits, 1)
    rows["the sum of their softmaxes"] = np.log(np.tensordot(weights, softmax(logits, -1), 1))
    classes = [task.indices[truth] for truth in held_out.truths]
    print(f"On {len(classes)} validation clips: top-1, and cross-entropy after calibration")
    for name, scores in rows.items():
        chances = softmax(scores / calibrate(scores, classes).temperature, -1)[np.arange(len(classes)), classes]
        print(f"{name:52}{task.score(scores, held_out.truths):.4f}{-np.log(chances).mean():8.3f}")


def robustness(bench: Workbench) -> None:
    """Each run's default export on other cameras, and its confidence. Signs that a run lacks count as unknown."""
    records = bench.records(synthetic.write_signs)
    rows = records.select("val")
    clips, table = list(records.read(rows)), {}
    for run in bench.runs:
        recognizer = slr_tf.Recognizer(slr_tf.convert([run], bench.folder / "model.tflite").path)
        known, answers = rows.label.isin(recognizer.labels).to_numpy(), [recognizer.predict(clip) for clip in clips]
        figures = {"top-1": _are_right(answers, rows.label)[known].mean()}
        for name, change in CAMERAS.items():
            figures[name] = _are_right([recognizer.predict(change(clip)) for clip in clips], rows.label)[known].mean()
        glimpses = [recognizer.predict(glimpse(clip)) for clip in clips]
        is_trusted = np.array([answer.doubt is None for answer in glimpses])
        figures["one frame, wrong and undoubted"] = (is_trusted & ~_are_right(glimpses, rows.label)).mean()
        table[run] = figures | _confidence(answers, rows.label, known)
        print(f"{run}: {recognizer.metadata.calibration}", flush=True)
    print((100 * pd.DataFrame(table).assign(mean=lambda runs: runs.mean(axis=1))).round(1).to_string())


def spelling_habits(bench: Workbench) -> None:
    """Each fingerspelling run's default export, on val phrases that are spelled as people spell."""
    if not bench.signs:
        raise InputError("name data sets of isolated signs with --signs, to cut the raising and lowering from")
    records = bench.records(synthetic.write_phrases)
    rows = records.select("val")
    clips, habits = list(records.read(rows)), {}
    for number, data in enumerate(bench.signs):
        signs = slr_tf.write_records(data, bench.folder / f"signs-{number}")
        habits[data.name] = Habits.of(list(signs.read(signs.select("val"))))
    for run in bench.runs:
        recognizer = slr_tf.Recognizer(slr_tf.convert([run], bench.folder / "model.tflite").path)
        table = {
            source: {
                name: records.task.measure(map(recognizer.predict, map(change, clips)), rows.label.tolist())["score"]
                for name, change in each.changes().items()
            }
            for source, each in habits.items()
        }
        print(f"{run}\n{pd.DataFrame(table).round(3).to_string()}", flush=True)


def _are_right(answers: Sequence[SignPrediction], truths: pd.Series) -> np.ndarray:
    return truths.to_numpy() == [answer.label for answer in answers]


def _confidence(answers: Sequence[SignPrediction], truths: pd.Series, known: np.ndarray) -> dict[str, float]:
    right, probability = _are_right(answers, truths), np.array([answer.probability for answer in answers])
    doubted = pd.Series([answer.doubt is not None for answer in answers])
    gaps = np.bincount((probability * _BINS).astype(int).clip(0, _BINS - 1)[known], (right - probability)[known])
    return {
        "calibration error": np.abs(gaps).sum() / known.sum(),
        "right answers doubted": doubted[right].mean(),
        "wrong answers doubted": doubted[known & ~right].mean(),
        "unknown signs doubted": doubted[~known].mean(),
    }
