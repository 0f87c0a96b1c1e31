"""What exports are compared with: ONNX Runtime, and LiteRT without XNNPACK."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from slr_tf.core.errors import needing_extra
from slr_tf.export import EnsembleModule
from slr_tf.models import ManualDepthwiseConv2D

Run = Callable[[np.ndarray], Any]
_RESOLVERS = {"with": OpResolverType.AUTO, "without": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES}


def on_onnx_runtime(module: EnsembleModule) -> Run:
    with needing_extra("benchmark"):
        import onnxruntime
        import tf2onnx
    model, _ = tf2onnx.convert.from_function(module.serve, module.serve.input_signature, opset=18)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    probe = np.random.default_rng(0).random((9, *module.serve.input_signature[0].shape[1:]), np.float32)
    np.testing.assert_allclose(
        session.run(["outputs"], {"inputs": probe})[0], module.serve(probe)["outputs"], atol=1e-2
    )
    return lambda clip: session.run(None, {"inputs": clip})


def depthwise_forms(image: np.ndarray) -> dict[str, Run]:
    """Each is checked against the native layer."""
    channels = image.shape[-1]
    kernel = np.random.default_rng(0).normal(size=(3, 3, channels, 1)).astype(np.float32)
    layers = {
        "manual": (ManualDepthwiseConv2D(3, use_bias=False), kernel),
        "full Conv2D": (keras.layers.Conv2D(channels, 3, use_bias=False), kernel * np.eye(channels)),
        "DepthwiseConv2D": (keras.layers.DepthwiseConv2D(3, use_bias=False), kernel),
    }
    functions: dict[str, Run] = {}
    for name, (layer, weights) in layers.items():
        layer.build(image.shape)
        layer.set_weights([weights])
        functions[name] = layer
    # Keras's own grouped layer is compiled by XLA, which TFLite cannot take in.
    functions["grouped Conv2D"] = partial(tf.nn.conv2d, filters=kernel.swapaxes(2, 3), strides=1, padding="VALID")

    runs: dict[str, Run] = {}
    holder = tf.Module()
    holder.kept = [layer.kernel.value for layer, _ in layers.values()]
    for name, function in functions.items():
        traced = _traced(function, image.shape)
        content = tf.lite.TFLiteConverter.from_concrete_functions([traced], holder).convert()
        for label, resolver in _RESOLVERS.items():
            interpreter = Interpreter(model_content=content, num_threads=1, experimental_op_resolver_type=resolver)
            runs[f"{name}, {label} XNNPACK"] = run = partial(_call, interpreter.get_signature_runner())
            np.testing.assert_allclose(run(image), functions["DepthwiseConv2D"](image), atol=1e-4)
    return runs


def _traced(function: Run, shape: tuple[int, ...]) -> Any:
    return tf.function(lambda image: {"outputs": function(image)}).get_concrete_function(tf.TensorSpec(shape))


def _call(runner: Callable[..., dict[str, np.ndarray]], image: np.ndarray) -> np.ndarray:
    return runner(image=image)["outputs"]
