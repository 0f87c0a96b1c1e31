import json

import numpy as np
import pandas as pd

import slr_tf
from tests.support import QUICK, tiny


def test_a_sign_with_no_training_clip_keeps_its_number_and_is_never_answered(sign_data, tmp_path):
    index = pd.read_csv(sign_data / "train.csv")
    index = index[(index.sign != "synthetic_01") | (index.split != "train")]
    index.assign(path=[sign_data / path for path in index.path]).to_csv(tmp_path / "train.csv", index=False)
    labels = {f"synthetic_{number:02d}": number for number in range(4)}
    (tmp_path / "sign_to_prediction_index_map.json").write_text(json.dumps(labels))
    records = slr_tf.write_records(tmp_path, tmp_path / "records")
    tiny("bert", **QUICK).build_model(records).save(tmp_path / "model.keras")
    model = slr_tf.load_model(tmp_path / "model.keras")
    logits = np.array(list(model.clip_logits(records.read(records.select("val")))))
    assert model.labels == tuple(labels)
    assert (logits[:, 1] < np.delete(logits, 1, 1).min(1) - 9).all()
