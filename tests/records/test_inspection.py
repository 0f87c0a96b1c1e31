import json

import numpy as np
import pytest

from slr_tf import write_records
from slr_tf.__main__ import main
from slr_tf.core.landmarks import HANDS, POSE
from tests.support import random_clip


def test_counts_and_suspicious_clips(tmp_path, capsys):
    names = ("sound", "handless", "glimpse", "frozen", "bodiless", "twin", "mislabelled")
    clips = {name: random_clip(min(seed, 5), 20, gaps=0) for seed, name in enumerate(names)}
    clips["handless"][:, HANDS] = clips["glimpse"][1:, HANDS] = clips["bodiless"][:, POSE] = np.nan
    clips["frozen"][:] = clips["frozen"][0]
    clips |= {"short": random_clip(7, 2, gaps=0), "long": random_clip(8, 178, gaps=0)}
    for name, clip in clips.items():
        (folder := tmp_path / "data/train/ana" / ("no" if name == "mislabelled" else "hi")).mkdir(
            parents=True, exist_ok=True
        )
        np.save(folder / name, clip)
    command = ["inspect", write_records(tmp_path / "data", tmp_path / "records").path]
    assert main(command) == main([*command, "--json"]) == 0
    *text, last = capsys.readouterr().out.splitlines()
    found = json.loads(last)
    assert found["counts"] == {"sign": {"hi": {"train": 8}, "no": {"train": 1}}, "signer": {"ana": {"train": 9}}}
    assert [found["frames"][name] for name in ("shortest", "median", "longest")] == [2, 20, 178]
    assert found["missing"]["any hand"] == pytest.approx(39 / 320)
    assert {each["path"].split("/")[-1][:-4]: each["why"] for each in found["suspicious"]} == {
        "handless": "no hand",
        "glimpse": "a hand in under a tenth of its frames",
        "frozen": "the hands never move",
        "bodiless": "no pose, unlike most clips",
        "twin": "the same landmarks have another label",
        "mislabelled": "the same landmarks have another label",
        "short": "under 4 frames",
        "long": "over 8 times the median length",
    }
    assert "Suspicious clips: 8" in text
