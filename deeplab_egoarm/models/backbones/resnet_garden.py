"""Model Garden's dilated ResNet, as its `seg_deeplabv3plus_pascal` experiment builds it."""

import keras

from deeplab_egoarm.architecture import Architecture
from deeplab_egoarm.models import backbones
from deeplab_egoarm.models.layers import Style, Tensor

ROOT = "garden_resnet"
STYLE = Style(epsilon=1e-3, activation="swish")


def build(image: Tensor, architecture: Architecture) -> backbones.Features:
    x = backbones.resnet_stem(backbones.imagenet_scaling(image), STYLE, ROOT)
    strides, taps, number = (
        backbones.Strides(architecture.output_stride, current=4),
        dict[int, Tensor](),
        0,
    )
    for stage, count in enumerate((3, 4, 23 if "101" in architecture.model_variant else 6, 3)):
        for index in range(count):
            scope, width, number = f"{ROOT}/unit_{number}/", 64 << stage, number + 1
            stride, _ = strides.take(2 if stage and not index else 1)
            # Unlike in the original, the unit that gives up its stride is already dilated.
            rate = strides.rate * (architecture.multi_grid[index] if stage == 3 else 1)
            residual = backbones.bottleneck(x, STYLE, scope, width, stride, rate)
            if not index:
                x = STYLE.conv(x, f"{scope}shortcut", 4 * width, stride=stride, activation="linear")
            x = keras.layers.Activation("swish")(x + residual)
        taps.setdefault(4, x)
    return backbones.Features(x, taps)
