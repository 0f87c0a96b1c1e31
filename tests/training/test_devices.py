import json
import os
import socket
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

from slr_tf import Run, train_run
from slr_tf.training.devices import DeviceSettings
from tests.support import ROOT, python, tiny

# A plain `fit`, and then `train`'s path. Each prints a digest of the weights on every local device.
SCRIPT = """
import sys
import numpy as np, tensorflow as tf
if sys.argv[1] == "mirrored":
    tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2)
import slr_tf
from slr_tf.training.devices import make_strategy
from tests.support import tiny

strategy = make_strategy(sys.argv[1])
assert strategy.num_replicas_in_sync == 2
records, recipe = slr_tf.Records(sys.argv[2]), tiny(sys.argv[3], num_layers=1, augment=False, epochs=4, optimizer=sys.argv[5], precision="mixed_float16")
with strategy.scope():
    model = recipe.build_model(records)
    model.optimizer.build(model.trainable_weights)

# A step whose gradients overflow on the second device alone changes no weight, and halves the loss scale.
@tf.function
def overflow():
    def step():
        size = tf.gather([1.0, np.inf], tf.distribute.get_replica_context().replica_id_in_sync_group)
        model.optimizer.apply([tf.fill(weight.shape, size) for weight in model.trainable_weights], model.trainable_weights)
    strategy.run(step)

before, scale = model.get_weights(), float(model.optimizer.dynamic_scale.numpy())
overflow()
assert all(map(np.array_equal, model.get_weights(), before))
assert model.optimizer.dynamic_scale.numpy() == scale / 2
losses = model.fit(recipe.dataset(records, "train"), validation_data=recipe.dataset(records, "val"), epochs=3, verbose=0).history
assert losses["val_loss"][-1] < losses["val_loss"][0], losses
for copies in zip(*(strategy.experimental_local_results(weight.value) for weight in model.trainable_weights)):
    print(sum(float(np.abs(copy).sum()) for copy in copies))
slr_tf.train_run(records, sys.argv[4], recipe, strategy=strategy)
"""  # noqa: E501


def assert_trained_in_step(digests, folder):
    assert len(digests) == 2
    assert digests[0] == digests[1]
    history = Run(folder).history
    assert history.epoch.tolist() == [1, 2, 3, 4]
    assert history.loss.iloc[-1] < history.loss[0]


def test_two_logical_devices(phrases, tmp_path):
    done = python("-c", SCRIPT, "mirrored", phrases.path, "speller", tmp_path, "ranger", cwd=ROOT, timeout=400)
    assert_trained_in_step(done.stdout.split(), tmp_path)


def test_two_workers_on_loopback(signs, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second)]}
    workers = [
        subprocess.Popen(
            [sys.executable, "-c", SCRIPT, "auto", signs.path, "glosser", tmp_path / str(index), "muon"],
            env=os.environ
            | {
                "TF_CONFIG": json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}}),
                "TF_NUM_INTEROP_THREADS": "2",
            },
            cwd=ROOT,
            stdout=subprocess.PIPE,
            text=True,
        )
        for index in (0, 1)
    ]
    try:
        digests = [worker.communicate(timeout=300)[0].strip() for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    assert [worker.returncode for worker in workers] == [0, 0]
    assert_trained_in_step(digests, tmp_path / "0")
    assert not (tmp_path / "1").exists()


def test_defaults_follow_the_device(monkeypatch):
    monkeypatch.setattr(tf.config, "list_logical_devices", lambda kind: [])
    assert DeviceSettings.choose("auto", "auto") == DeviceSettings(False, "float32")
    monkeypatch.setattr(tf.config, "list_logical_devices", lambda kind: ["a GPU"])
    assert DeviceSettings.choose("auto", "auto") == DeviceSettings(True, "mixed_float16")
    assert DeviceSettings.choose(False, "float32") == DeviceSettings(False, "float32")


@pytest.mark.parametrize(
    ("name", "settings"),
    [("glosser", {}), ("deberta", {"num_layers": 1}), ("speller", {}), ("efficientnet", {"stages": [[1, 3, 2, 1, 8]]})],
)
def test_a_gpus_settings_train_and_leave_a_float32_run(name, settings, signs, phrases, tmp_path):
    recipe = tiny(name, epochs=2, augment=False, xla=True, precision="mixed_float16", batch_size=48, **settings)
    run = train_run(signs if recipe.task == "signs" else phrases, tmp_path, recipe)
    assert np.isfinite(run.history.loss).all()
    assert (
        {layer.compute_dtype for layer in run.model._flatten_layers()}
        == {keras.config.dtype_policy().name}
        == {"float32"}
    )
