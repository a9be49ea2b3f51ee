"""The original DeepLab's aligned Xception, at depths 41, 65 and 71."""

from collections.abc import Sequence

import keras

from deeplab_egoarm.architecture import Architecture
from deeplab_egoarm.models.backbones import Features, Strides
from deeplab_egoarm.models.layers import Style, Tensor

_RELU = Style(epsilon=1e-3, symmetric_padding=True)
_LINEAR = Style(epsilon=1e-3, activation="linear", symmetric_padding=True)
_ENTRY = [(128, 2), (256, 2), (728, 2)]  # width, stride
_ENTRY_71 = [(128, 2), (256, 1), (256, 2), (728, 1), (728, 2)]


def build(image: Tensor, architecture: Architecture) -> Features:
    root = architecture.model_variant
    x = _RELU.conv(image, f"{root}/entry_flow/conv1_1", 32, 3, stride=2)
    x = _RELU.conv(x, f"{root}/entry_flow/conv1_2", 64, 3)
    strides, taps = Strides(architecture.output_stride, current=2), {}
    for block, (width, stride) in enumerate(_ENTRY_71 if root == "xception_71" else _ENTRY, 1):
        x, inner = _unit(
            x, f"{root}/entry_flow/block{block}/unit_1", [width] * 3, *strides.take(stride)
        )
        if (width, stride) == (256, 2):
            taps[4] = inner
    for unit in range(1, 9 if root == "xception_41" else 17):
        scope = f"{root}/middle_flow/block1/unit_{unit}"
        x, _ = _unit(x, scope, [728] * 3, *strides.take(1), project=False)
    x, _ = _unit(x, f"{root}/exit_flow/block1/unit_1", [728, 1024, 1024], *strides.take(2))
    for index, (width, grid) in enumerate(
        zip([1536, 1536, 2048], architecture.multi_grid, strict=True), 1
    ):
        scope = f"{root}/exit_flow/block2/unit_1/xception_module/separable_conv{index}"
        x = _RELU.separable(x, scope, width, strides.rate * grid)
    return Features(x, taps)


def _unit(
    x: Tensor, scope: str, widths: Sequence[int], stride: int, rate: int, project: bool = True
) -> tuple[Tensor, Tensor]:
    """Return a unit's output, and its second convolution's, which is what the decoder taps."""
    scope, maps = f"{scope}/xception_module", [x]
    for index, width in enumerate(widths, 1):
        name, y = f"{scope}/separable_conv{index}", keras.layers.ReLU()(maps[-1])
        y = _LINEAR.depthwise(y, f"{name}_depthwise", stride=stride if index == 3 else 1, rate=rate)
        maps.append(_LINEAR.conv(y, f"{name}_pointwise", width))
    skip = _LINEAR.conv(x, f"{scope}/shortcut", widths[-1], stride=stride) if project else x
    return maps[3] + skip, maps[2]
