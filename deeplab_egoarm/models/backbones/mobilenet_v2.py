"""MobileNetV2 as the original DeepLab uses it: without the last 1,280-wide convolution."""

from deeplab_egoarm.architecture import Architecture
from deeplab_egoarm.models.backbones import Features, Strides
from deeplab_egoarm.models.layers import Style, Tensor

_STYLE = Style(epsilon=1e-3, activation="relu6")
_WIDTHS = [16] + [24] * 2 + [32] * 3 + [64] * 4 + [96] * 3 + [160] * 3 + [320]
_STRIDED = (1, 3, 6, 13)


def build(image: Tensor, architecture: Architecture) -> Features:
    def scaled(width: int) -> int:
        return max(8, round(width * architecture.depth_multiplier))

    x = _STYLE.conv(image, "MobilenetV2/Conv", scaled(32), 3, stride=2)
    strides, taps = Strides(architecture.output_stride, current=2), {}
    for index, width in enumerate(map(scaled, _WIDTHS)):
        scope, shortcut = "MobilenetV2/expanded_conv" + (f"_{index}" if index else ""), x
        stride, rate = strides.take(2 if index in _STRIDED else 1)
        if index:
            x = _STYLE.conv(x, f"{scope}/expand", (6 * x.shape[-1] + 4) // 8 * 8)
        x = _STYLE.depthwise(x, f"{scope}/depthwise", stride=stride, rate=rate)
        if index == 2:
            taps[4] = x
        x = _STYLE.conv(x, f"{scope}/project", width, activation="linear")
        if stride == 1 and shortcut.shape[-1] == width:
            x = x + shortcut
    return Features(x, taps)
