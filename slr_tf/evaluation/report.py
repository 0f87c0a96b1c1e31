"""An evaluation as one self-contained web page."""

import base64
import io
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from slr_tf.core.errors import blaming
from slr_tf.core.files import PathLike, check_replaceable, write_text
from slr_tf.core.landmarks import MODEL_POINTS
from slr_tf.evaluation import skeleton
from slr_tf.evaluation.result import Evaluation
from slr_tf.evaluation.scores import align, interval, scores_by

if TYPE_CHECKING:
    from slr_tf.datasets.loading import LoadedClips
    from slr_tf.records import Records

_MARK = b'<meta name="generator" content="slr_tf">'
_PAIRS, _WORST = 15, 10


def write_report(evaluation: Evaluation, records: "Records | LoadedClips", path: PathLike) -> None:
    """Write a web page with the scores, the training curves and the worst mistakes.

    Args:
        evaluation: The result of `evaluate`.
        records: The records that were evaluated, from which the worst clips are drawn.
        path: The .html file to write.
    """
    check_report_path(path)
    task, table = records.task, evaluation.table
    aligned = list(map(align, table.truth.map(task.units), table.prediction.map(task.units)))
    errors = [sum(meant != found for meant, found in pairs) for pairs in aligned]
    table = table.assign(aligned=aligned, errors=errors, units=table.truth.map(task.units).map(len))
    worst = table[table.errors > 0].sort_values(["errors", "confidence"], ascending=False).head(_WORST)
    rows = records.table.loc[worst.index]
    rows = rows.sort_values(["shard", "place"]) if "shard" in rows else rows  # as records are read
    clips = [clip[:, MODEL_POINTS] for clip in records.read(rows)] if len(rows) else []
    strips = dict(zip(rows.index, map(_strip, clips), strict=True))

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = environment.get_template("report.html").render(
        evaluation=evaluation,
        task=task,
        interval=interval(table.errors.to_numpy(), table.units.to_numpy()),
        curves=[(name, _curves(curves, task.metric)) for name, curves in evaluation.curves if curves],
        groups={
            "signer": scores_by(table, "signer") if (table.signer != "").any() else [],
            task.unit: [] if task.per_frame else scores_by(table, "truth"),
        },
        confusions=Counter(pair for each in aligned for pair in each if pair[0] != pair[1]).most_common(_PAIRS),
        worst=[(row, strips[row.Index]) for row in worst.itertuples()],
        legend=skeleton.LEGEND,
    )
    with blaming(path):
        write_text(path, page)


def check_report_path(path: PathLike) -> None:
    check_replaceable(path, lambda existing: _MARK in Path(existing).read_bytes()[:1024])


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
