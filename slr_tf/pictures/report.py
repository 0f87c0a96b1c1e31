"""An evaluation as one self-contained web page."""

import base64
import io
from collections import Counter
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from rapidfuzz.distance import Levenshtein
from scipy.stats import binomtest, bootstrap

from slr_tf.core.errors import blaming
from slr_tf.core.files import PathLike, check_replaceable, write_text
from slr_tf.export import Evaluation
from slr_tf.pictures import skeleton
from slr_tf.records import Records
from slr_tf.tasks import Signs

_MARK = b'<meta name="generator" content="slr_tf">'
_PAIRS, _WORST = 15, 10


def write_report(evaluation: Evaluation, records: Records, path: PathLike) -> None:
    """`records` are those that were evaluated. The page draws the worst of their clips."""
    check_report_path(path)
    is_signs, clips = isinstance(records.task, Signs), evaluation.clips
    # A sign is scored as a phrase of one character would be.
    pairs = [
        ([truth], [guess]) if is_signs else (truth, guess)
        for truth, guess in zip(clips.truth, clips.prediction, strict=True)
    ]
    aligned = [align(*pair) for pair in pairs]
    clips = clips.assign(
        errors=[sum(first != second for first, second in each) for each in aligned],
        units=[len(truth) for truth, _ in pairs],
        aligned=aligned,
    )
    worst = clips[clips.errors > 0].sort_values(["errors", "confidence"], ascending=False).head(_WORST)
    rows = records.table.loc[worst.index].sort_values(["shard", "place"])
    strips = dict(zip(rows.index, map(_strip, records.read(rows)), strict=True)) if len(rows) else {}

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = environment.get_template("report.html").render(
        evaluation=evaluation,
        is_signs=is_signs,
        metric=records.task.metric,
        interval=interval(clips.errors.to_numpy(), clips.units.to_numpy()),
        curves=[(name, _curves(curves, records.task.metric)) for name, curves in evaluation.curves if curves],
        groups={
            "signer": _scores(clips, "signer") if (clips.signer != "").any() else [],
            "sign": _scores(clips, "truth") if is_signs else [],
        },
        confusions=Counter(pair for each in aligned for pair in each if pair[0] != pair[1]).most_common(_PAIRS),
        worst=[(row, strips[row.Index]) for row in worst.itertuples()],
        legend=skeleton.LEGEND,
    )
    with blaming(path):
        write_text(path, page)


def check_report_path(path: PathLike) -> None:
    check_replaceable(path, lambda existing: _MARK in Path(existing).read_bytes()[:1024])


def align(truth: str | list[str], guess: str | list[str]) -> list[tuple[str, str]]:
    """Pairs of what was meant and what was recognised, by the fewest edits. A gap is an empty string."""
    pairs: list[tuple[str, str]] = []
    for step in Levenshtein.opcodes(truth, guess):
        meant, found = list(truth[step.src_start : step.src_end]), list(guess[step.dest_start : step.dest_end])
        pairs += zip(meant or [""] * len(found), found or [""] * len(meant), strict=True)
    return pairs


def interval(errors: np.ndarray, units: np.ndarray) -> tuple[float, float]:
    """At 95%, of 1 - errors / units. The errors of one phrase go together, so phrases are resampled whole."""
    if (errors <= 1).all() and (units == 1).all():
        return tuple(binomtest(int((errors == 0).sum()), len(errors)).proportion_ci(method="wilson"))
    if len(errors) < 2:
        return 0.0, 1.0

    def score(errors: np.ndarray, units: np.ndarray, axis: int) -> np.ndarray:
        return 1 - errors.sum(axis) / units.sum(axis)

    options = {"paired": True, "n_resamples": 2000, "batch": 100, "method": "percentile", "rng": 0}
    return tuple(bootstrap((errors, units), score, **options).confidence_interval)


def _scores(clips: pd.DataFrame, column: str) -> list[Any]:
    groups = clips.groupby(column).agg(clips=("units", "size"), errors=("errors", "sum"), units=("units", "sum"))
    return list(groups.assign(score=1 - groups.errors / groups.units).sort_values("score", kind="stable").itertuples())


def _curves(curves: dict[str, list[float]], metric: str) -> str:
    figure = Figure((9, 2.6), layout="constrained")
    for axes, name in zip(figure.subplots(1, 2), ("loss", metric), strict=True):
        for label, key in (("training, augmented", name), ("validation", f"val_{name}")):
            if values := curves.get(key):
                axes.plot(range(1, len(values) + 1), values, ".-" if len(values) < 30 else "-", label=label)
                axes.legend(frameon=False)
        axes.set(xlabel="epoch", ylabel=name)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _as_url(figure)


def _strip(clip: np.ndarray) -> str:
    figure = Figure((9, 1.5))
    skeleton.draw_strip(figure.add_axes((0, 0, 1, 1)), clip)
    return _as_url(figure)


def _as_url(figure: Figure) -> str:
    content = io.BytesIO()
    figure.savefig(content, format="png", metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(content.getvalue()).decode()
