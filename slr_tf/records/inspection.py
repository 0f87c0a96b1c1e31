"""What is in some records, and which of their clips deserve a look."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from slr_tf.core.errors import listed
from slr_tf.core.landmarks import HANDS, LEFT_HAND, NOSE, RIGHT_HAND, UPPER_LIP, Clip
from slr_tf.records.records import Records

_PARTS = {"left hand": LEFT_HAND[0], "right hand": RIGHT_HAND[0], "pose": NOSE, "face": UPPER_LIP}
_FEW_FRAMES, _RARELY, _TIMES_THE_MEDIAN = 4, 0.1, 8


@dataclass(frozen=True)
class Inspection:
    """`counts` are tables of clips by split. `missing` is the share of all frames that lack each part."""

    counts: dict[str, pd.DataFrame]
    frames: dict[str, int]
    missing: dict[str, float]
    suspicious: list[dict[str, str]]

    def __str__(self) -> str:
        flagged = [f"{_name(each)} ({each['label']}): {each['why']}" for each in self.suspicious]
        sections = [f"Clips per {name}\n{table.to_string()}" for name, table in self.counts.items()]
        sections += [
            "Frames per clip: " + ", ".join(f"{name} {count}" for name, count in self.frames.items()),
            "Frames that lack a part: " + ", ".join(f"{name} {share:.0%}" for name, share in self.missing.items()),
            f"Suspicious clips: {len(flagged)}{listed(flagged)}",
        ]
        return "\n\n".join(sections)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"counts": {name: table.to_dict("index") for name, table in self.counts.items()}}


def inspect_records(records: Records) -> Inspection:
    """The test split is counted, and its landmarks are not read."""
    table = records.table
    groups = {} if records.task.per_frame else {records.task.unit: table.label}
    groups["signer"] = table.signer.replace("", "(not named)")
    counts = {
        name: pd.crosstab(group, table.split).rename_axis(index=None, columns=None) for name, group in groups.items()
    }
    quantiles = table.frames.quantile([0, 0.05, 0.5, 0.95, 1]).round().astype(int).tolist()

    rows = table[table.split != "test"].sort_values(["shard", "place"])
    seen = pd.DataFrame(map(_measure, records.read(rows)), rows.index, [*_PARTS, "any hand", "motion"])
    twins = table.groupby("fingerprint")
    reasons = {
        "no hand": seen["any hand"] == 0,
        "a hand in under a tenth of its frames": seen["any hand"] < _RARELY * rows.frames,
        "the hands never move": (seen.motion == 0) & (seen["any hand"] > 1),
        "no pose, unlike most clips": (seen.pose == 0) & (seen.pose.median() > 0),
        f"under {_FEW_FRAMES} frames": (table.frames < _FEW_FRAMES) & (quantiles[2] > 1),  # unless it is of held shapes
        f"over {_TIMES_THE_MEDIAN} times the median length": table.frames > _TIMES_THE_MEDIAN * quantiles[2],
        "the same landmarks have another label": twins.label.transform("nunique") > 1,
        "the same landmarks are in another split": twins.split.transform("nunique") > 1,
        "the same landmarks are listed again": twins.label.transform("size") > 1,
    }
    flags = pd.DataFrame({why: flagged.reindex(table.index, fill_value=False) for why, flagged in reasons.items()})
    suspicious = table.assign(why=flags.idxmax(axis=1))[flags.any(axis=1)]
    return Inspection(
        counts,
        dict(zip(("shortest", "5%", "median", "95%", "longest"), quantiles, strict=True)),
        (1 - seen.drop(columns="motion").sum() / max(rows.frames.sum(), 1)).to_dict(),
        suspicious.reindex(columns=["path", "sequence_id", "source_video", "label", "why"], fill_value="").to_dict(
            "records"
        ),
    )


def _name(clip: dict[str, str]) -> str:
    return clip["source_video"] or f"{clip['path']} {clip['sequence_id']}"


def _measure(clip: Clip) -> list[float]:
    present = ~np.isnan(clip[:, list(_PARTS.values()), 0])
    hands = clip[:, HANDS]
    motion = np.nansum(np.fmax.reduce(hands) - np.fmin.reduce(hands))
    return [*present.sum(0), present[:, :2].any(1).sum(), motion]
