"""The original DeepLab's ResNet: a deep stem, and strides in each block's last unit."""

import keras

from deeplab_egoarm.architecture import Architecture
from deeplab_egoarm.models.backbones import Features, Strides, bottleneck, resnet_stem
from deeplab_egoarm.models.layers import Style, Tensor

_STYLE = Style(epsilon=1e-5, symmetric_padding=True)


def build(image: Tensor, architecture: Architecture) -> Features:
    root = architecture.model_variant.removesuffix("_beta")
    x = resnet_stem(image, _STYLE, root)
    strides, taps = Strides(architecture.output_stride, current=4), {}
    for block, count in enumerate((3, 4, 23 if "101" in root else 6, 3)):
        for unit in range(1, count + 1):
            scope, width = f"{root}/block{block + 1}/unit_{unit}/bottleneck_v1/", 64 << block
            stride, rate = strides.take(2 if unit == count and block < 3 else 1)
            rate *= architecture.multi_grid[unit - 1] if block == 3 else 1
            residual = bottleneck(x, _STYLE, scope, width, stride, rate)
            if (block, unit) == (0, 2):
                taps[4] = residual
            if unit == 1:
                x = _STYLE.conv(x, f"{scope}shortcut", 4 * width, activation="linear")
            elif stride > 1:
                x = keras.layers.MaxPool2D(1, stride, "same")(x)
            x = keras.layers.ReLU()(x + residual)
    return Features(x, taps)
