"""timm's ImageNet weights for EfficientNet-B0, read from safetensors."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from slr_tf.core.errors import InputError, blaming, describe

if TYPE_CHECKING:
    from slr_tf.models.efficientnet import ConvNorm, EfficientNet

REPOSITORY = "timm/efficientnet_b0.ra_in1k"
# Fixed, so that a change to the repository cannot change what a recipe trains from.
REVISION = "1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a"


def download_weights() -> dict[str, np.ndarray]:
    # Imported here because they are slow to import and seldom needed.
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    try:
        return load_file(hf_hub_download(REPOSITORY, "model.safetensors", revision=REVISION))
    except Exception as error:  # the hub passes on those of whichever HTTP client it uses
        raise InputError(
            f"cannot download {REPOSITORY} ({describe(error)}); to start from scratch, set pretrained=false"
        ) from error


def load_imagenet(network: "EfficientNet", weights: Mapping[str, np.ndarray]) -> None:
    """Set all of a built B0's weights but those of its classifier and hypercolumn."""

    def load(layer: "ConvNorm", conv: str, norm: str, order: tuple[int, ...] = (2, 3, 1, 0)) -> None:
        layer.conv.set_weights([weights[f"{conv}.weight"].transpose(order)])
        names = ("weight", "bias", "running_mean", "running_var")
        layer.norm.set_weights([weights[f"{norm}.{name}"] for name in names])

    with blaming("ImageNet weights fit only the standard B0; set pretrained=false", ValueError, KeyError):
        load(network.stem, "conv_stem", "bn1")
        load(network.head, "conv_head", "bn2")
        for block in network.blocks:
            at = block.name.replace("block", "blocks").replace("_", ".")
            if block.expand:
                load(block.expand, f"{at}.conv_pw", f"{at}.bn1")
                load(block.spatial, f"{at}.conv_dw", f"{at}.bn2", (2, 3, 0, 1))
                load(block.project, f"{at}.conv_pwl", f"{at}.bn3")
            else:
                load(block.spatial, f"{at}.conv_dw", f"{at}.bn1", (2, 3, 0, 1))
                load(block.project, f"{at}.conv_pw", f"{at}.bn2")
            for layer, name in ((block.gate.squeeze, "conv_reduce"), (block.gate.excite, "conv_expand")):
                kernel, bias = weights[f"{at}.se.{name}.weight"], weights[f"{at}.se.{name}.bias"]
                layer.set_weights([kernel.transpose(2, 3, 1, 0), bias])
