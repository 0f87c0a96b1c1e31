"""Which devices train, and the settings that suit them."""

import os
from dataclasses import dataclass
from typing import Literal

import tensorflow as tf

from slr_tf.core.errors import InputError, blaming

StrategyName = Literal["auto", "single", "mirrored", "multi_worker"]


def make_strategy(name: StrategyName = "auto") -> tf.distribute.Strategy:
    """The strategy of a name. "auto" joins the cluster in TF_CONFIG, or else mirrors several GPUs.

    TensorFlow can only join a cluster before it has run anything.
    """
    if name == "auto" and tf.distribute.has_strategy():
        return tf.distribute.get_strategy()
    if name == "auto" and os.environ.get("TF_CONFIG"):
        name = "multi_worker"
    elif name == "auto" and len(tf.config.list_logical_devices("GPU")) > 1:
        name = "mirrored"
    with blaming(f"the {name} strategy", ValueError, tf.errors.OpError):
        if name == "multi_worker":
            if not os.environ.get("TF_CONFIG"):
                raise InputError("set TF_CONFIG to describe the cluster")
            return tf.distribute.MultiWorkerMirroredStrategy()
        if name == "mirrored":
            devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
            return tf.distribute.MirroredStrategy([device.name for device in devices])
    return tf.distribute.get_strategy()


def is_chief(strategy: tf.distribute.Strategy) -> bool:
    """Whether this is the only worker, or the one of several that writes files."""
    is_in_cluster = strategy.cluster_resolver and strategy.cluster_resolver.task_type
    return not is_in_cluster or bool(strategy.extended.should_checkpoint)


@dataclass(frozen=True)
class DeviceSettings:
    xla: bool
    precision: str

    @classmethod
    def choose(cls, xla: bool | Literal["auto"], precision: str) -> "DeviceSettings":
        """For the current strategy. XLA and half precision speed up a GPU, and slow down a CPU."""
        on_gpu = bool(tf.config.list_logical_devices("GPU"))
        if xla is True and tf.distribute.has_strategy():
            raise InputError("Keras cannot compile a step that spans devices with XLA; set xla=false")
        if xla == "auto":
            xla = on_gpu and not tf.distribute.has_strategy()
        if precision == "auto":
            precision = "mixed_float16" if on_gpu else "float32"
        return cls(xla, precision)
