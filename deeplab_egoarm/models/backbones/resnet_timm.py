"""ResNet-50 as timm and torchvision build it: a 7×7 stem, strides in each stage's first unit."""

import keras

from deeplab_egoarm.architecture import Architecture
from deeplab_egoarm.models.backbones import Features, Strides, bottleneck, imagenet_scaling
from deeplab_egoarm.models.layers import Style, Tensor

ROOT = "timm_resnet"
_STYLE = Style(epsilon=1e-5, symmetric_padding=True)


def build(image: Tensor, architecture: Architecture) -> Features:
    """Build the backbone under timm's layer names."""
    x = _STYLE.conv(imagenet_scaling(image), f"{ROOT}/conv1", 64, 7, stride=2)
    x = keras.layers.MaxPool2D(3, 2)(keras.layers.ZeroPadding2D(1)(x))
    strides, taps = Strides(architecture.output_stride, current=4), dict[int, Tensor]()
    for stage, count in enumerate((3, 4, 6, 3)):
        for index in range(count):
            scope, width = f"{ROOT}/layer{stage + 1}.{index}.", 64 << stage
            stride, rate = strides.take(2 if stage and not index else 1)
            rate *= architecture.multi_grid[index] if stage == 3 else 1
            residual = bottleneck(x, _STYLE, scope, width, stride, rate)
            if not index:
                x = _STYLE.conv(
                    x, f"{scope}downsample", 4 * width, stride=stride, activation="linear"
                )
            x = keras.layers.ReLU()(x + residual)
        taps.setdefault(4, x)
    return Features(x, taps)
