"""A user's Keras callbacks see a run as one training, across its phases and across an interruption."""

import keras
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from slr_tf import Records, get_recipe, train_run


def linear(num_classes):
    return keras.Sequential([keras.layers.GlobalAveragePooling1D(), keras.layers.Dense(num_classes)])


@pytest.fixture(scope="module")
def recipe():
    """Two epochs with the supplemental clips, and six without."""
    settings = {"epochs": 8, "supplemental_share": 0.25, "batch_size": 8, "augment": False, "optimizer": "adamw"}
    return get_recipe("bert", network=linear, keep="last", **settings)


@pytest.fixture
def records(signs):
    opened = Records(signs.path)
    opened._stored["supplemental"] = opened._stored.signer == signs.select("train").signer.iloc[0]
    return opened


class Script(keras.callbacks.Callback):
    """Adds a figure to the logs that is lowest in the second epoch, and notes what it sees."""

    def __init__(self, interrupt_at=None):
        super().__init__()
        self.interrupt_at, self.events, self.weights = interrupt_at, [], {}

    def on_train_begin(self, logs=None):
        self.events.append("begin")

    def on_epoch_begin(self, epoch, logs=None):
        if epoch == self.interrupt_at:
            raise KeyboardInterrupt

    def on_epoch_end(self, epoch, logs=None):
        logs["scripted_loss"] = abs(epoch - 1.0)
        self.events.append((epoch, self.params["epochs"], self.params["steps"]))
        self.weights[epoch + 1] = self.model.get_weights()

    def on_train_end(self, logs=None):
        self.events.append("end")


def stopping():
    return keras.callbacks.EarlyStopping("scripted_loss", patience=3, mode="min", restore_best_weights=True)


@pytest.mark.parametrize("interrupted", [False, True])
def test_early_stopping_counts_across_phases_and_interruptions(recipe, records, tmp_path, interrupted):
    first = script = Script()
    if interrupted:
        first = Script(interrupt_at=3)
        with pytest.raises(KeyboardInterrupt):
            train_run(records, tmp_path, recipe, callbacks=[first, stopping()])
    log = keras.callbacks.CSVLogger(tmp_path / "log.csv")
    run = train_run(records, tmp_path, recipe, callbacks=[script, stopping(), log])

    epochs = [(0, 8, 6), (1, 8, 6), (2, 8, 5), (3, 8, 5), (4, 8, 5)][3 if interrupted else 0 :]
    assert script.events == ["begin", *epochs, "end"]
    assert (len(run.history), run.info.kept_epoch) == (5, 2)
    for found, expected in zip(run.model.get_weights(), first.weights[2], strict=True):
        assert_array_equal(found, expected)
    assert run.info.validation["loss"] == pytest.approx(run.history.val_loss[1])
    columns = run.history.columns.drop("epoch")
    assert_allclose(pd.read_csv(tmp_path / "log.csv")[columns], run.history[columns].tail(len(epochs)))


def test_a_stop_in_the_first_phase_ends_the_run(recipe, records, tmp_path):
    never_better = keras.callbacks.EarlyStopping("val_loss", min_delta=100, patience=1)
    run = train_run(records, tmp_path, recipe, callbacks=[never_better])
    assert (len(run.history), run.info.kept_epoch) == (2, 2)
