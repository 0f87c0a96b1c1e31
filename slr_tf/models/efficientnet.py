"""EfficientNet-B0 (Tan and Le, 2019) with a hypercolumn head, padded and normalised as timm's is."""

import math
from typing import Any, ClassVar, Literal, NamedTuple

import keras
import tensorflow as tf
from keras import ops
from pydantic import PositiveFloat, PositiveInt

from slr_tf.layers.basic import BatchNormalization, Block, DropoutRate, Pointwise, SqueezeExcite
from slr_tf.layers.depthwise import ManualDepthwiseConv2D
from slr_tf.layers.rounding import round_int8
from slr_tf.models.imagenet import download_weights, load_imagenet
from slr_tf.models.network import Network, Outputs

DEPTHWISE_LAYERS = {"native": keras.layers.DepthwiseConv2D, "manual": ManualDepthwiseConv2D}


class Stage(NamedTuple):
    repeats: int
    kernel_size: int
    stride: int
    expansion: int
    filters: int


B0 = (
    Stage(1, 3, 1, 1, 16),
    Stage(2, 3, 2, 6, 24),
    Stage(2, 5, 2, 6, 40),
    Stage(3, 3, 2, 6, 80),
    Stage(3, 5, 1, 6, 112),
    Stage(4, 5, 2, 6, 192),
    Stage(1, 3, 1, 6, 320),
)


@keras.saving.register_keras_serializable("slr_tf")
class EfficientNet(Network):
    """A sign network on images [batch, height, width, 3], with auxiliary logits from a hypercolumn.

    The hypercolumn reads the last block at each resolution: five in B0.

    Args:
        num_classes: The number of signs.
        dropout: The rate of dropout.
        depthwise: "native" for Keras's depthwise convolution, or "manual" for `ManualDepthwiseConv2D`.
        stages: For each stage: its repeats, kernel size, stride, expansion and filters.
        stem_filters: The filters of the first convolution.
        head_filters: The filters of the last convolution, which is the width of the embedding.
        hypercolumn_filters: The filters of the hypercolumn's convolution.
        activation_limit: A cap on the input of each SiLU. Without it a few values reach the hundreds, which leaves
            the others too few of int8's steps.
    """

    # With the sigmoid's floor, this limit makes a step of int8 0.07.
    quantisation_aware_options: ClassVar[dict[str, Any]] = {"activation_limit": 10.0}

    def __init__(
        self,
        num_classes: int,
        dropout: DropoutRate = 0.1,
        depthwise: Literal["native", "manual"] = "native",
        stages: tuple[tuple[int, int, int, int, int], ...] = B0,
        stem_filters: PositiveInt = 32,
        head_filters: PositiveInt = 1280,
        hypercolumn_filters: PositiveInt = 256,
        activation_limit: PositiveFloat | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        limit = activation_limit or math.inf
        self.stem = ConvNorm(keras.layers.Conv2D(stem_filters, 3, 2, use_bias=False, name="conv"), limit, name="stem")
        self.blocks: list[InvertedResidual] = []
        self.taps = []
        channels = stem_filters
        for number, stage in enumerate(map(Stage._make, stages)):
            if stage.stride > 1 and self.blocks:
                self.taps.append(len(self.blocks) - 1)
            for repeat in range(stage.repeats):
                layout = stage._replace(stride=1) if repeat else stage
                block = InvertedResidual(channels, layout, depthwise, limit, name=f"block_{number}_{repeat}")
                self.blocks.append(block)
                channels = stage.filters
        self.taps.append(len(self.blocks) - 1)
        self.head = ConvNorm(Pointwise(head_filters, name="conv"), limit, name="head")
        self.dropout = keras.layers.Dropout(dropout)
        self.classifier = keras.layers.Dense(num_classes, name="classifier")
        tapped = sum(self.blocks[tap].filters for tap in self.taps)
        self.hypercolumn = Hypercolumn(tapped, hypercolumn_filters, num_classes, dropout, name="hypercolumn")

    def load_pretrained(self) -> None:
        """Download ImageNet's weights and load them. The network must be built."""
        load_imagenet(self, download_weights())

    def call_backbone(self, features: tf.Tensor) -> Outputs:
        maps = [self.stem(round_int8(features))]
        for block in self.blocks:
            maps.append(block(maps[-1]))
        return {"embedding": ops.mean(self.head(maps[-1]), (1, 2)), "block_outputs": maps[1:]}

    def call_head(self, backbone: Outputs) -> Outputs:
        logits = self.classifier(self.dropout(backbone["embedding"]))
        maps = [backbone["block_outputs"][tap] for tap in self.taps]
        return {"logits": logits, "auxiliary": [self.hypercolumn(maps)]}

    def label_layers(self) -> list[keras.layers.Layer]:
        return [self.classifier, self.hypercolumn.classifier]


class ConvNorm(Block):
    """A convolution, BatchNorm, and a SiLU whose input is capped at `limit`. With None there is no SiLU."""

    def __init__(self, conv: keras.layers.Layer, limit: float | None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.conv = conv
        self.norm = _batch_norm()
        self.limit = limit

    def call(self, images: tf.Tensor) -> tf.Tensor:
        if self.conv.padding == "valid" and (margin := self.conv.kernel_size[0] // 2):
            # Evenly, as PyTorch does. With a stride, "same" pads the far side more and would shift ImageNet's filters.
            images = tf.pad(images, [[0, 0], [margin, margin], [margin, margin], [0, 0]])
        outputs = self.norm(self.conv(images))
        if self.limit is None:
            return round_int8(outputs)
        if self.limit != math.inf:
            outputs = tf.minimum(outputs, self.limit)
        return round_int8(ops.silu(round_int8(outputs, before_silu=True)))


class InvertedResidual(Block):
    def __init__(self, channels: int, stage: Stage, depthwise: str, limit: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        wide = channels * stage.expansion
        padding = "same" if stage.stride == 1 else "valid"
        spatial = DEPTHWISE_LAYERS[depthwise](stage.kernel_size, stage.stride, padding, use_bias=False, name="conv")
        self.filters = stage.filters
        self.is_residual = stage.stride == 1 and channels == stage.filters
        self.expand = ConvNorm(Pointwise(wide, name="conv"), limit, name="expand") if stage.expansion > 1 else None
        self.spatial = ConvNorm(spatial, limit, name="spatial")
        self.gate = SqueezeExcite(wide, max(channels // 4, 1), name="gate")
        self.project = ConvNorm(Pointwise(stage.filters, name="conv"), None, name="project")

    def call(self, images: tf.Tensor) -> tf.Tensor:
        outputs = self.project(round_int8(self.gate(self.spatial(self.expand(images) if self.expand else images))))
        return round_int8(images + outputs) if self.is_residual else outputs


class Hypercolumn(Block):
    """Classifies from feature maps of several depths at once, which gives early blocks a short path to the loss."""

    SIZE = (16, 8)

    def __init__(self, channels: int, filters: int, num_classes: int, dropout: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.norm = _batch_norm()
        self.gate = SqueezeExcite(channels, max(channels // 16, 1), name="gate")
        self.conv = keras.layers.Conv2D(filters, 3, padding="same", activation="silu", name="conv")
        self.dropout = keras.layers.Dropout(dropout)
        self.classifier = keras.layers.Dense(num_classes, name="classifier")

    def call(self, maps: list[tf.Tensor]) -> tf.Tensor:
        # In float32 on both sides, because XLA cannot differentiate a resize of anything else.
        resized = [tf.image.resize(ops.cast(each, "float32"), self.SIZE) for each in maps]
        column = ops.cast(ops.concatenate(resized, -1), self.compute_dtype)
        return self.classifier(self.dropout(ops.mean(self.conv(self.gate(self.norm(column))), (1, 2))))


def _batch_norm() -> BatchNormalization:
    return BatchNormalization(momentum=0.9, epsilon=1e-5, name="norm")
