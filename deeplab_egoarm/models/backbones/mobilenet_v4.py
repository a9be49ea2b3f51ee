"""MobileNetV4-Conv-Small (Qin et al., 2024) without its classifier, under timm's layer names."""

from deeplab_egoarm.architecture import Architecture
from deeplab_egoarm.models.backbones import Features, Strides
from deeplab_egoarm.models.layers import Style, Tensor

ROOT = "MobilenetV4"
# Many channels of the ImageNet weights have almost no variance. Without a floor, batch norm
# magnifies the rare times that they fire, and the loss falls more slowly.
_STYLE = Style(epsilon=1e-5, variance_floor=1e-3)
# Inverted bottlenecks: first depthwise size, middle depthwise size (0 = none), expansion, width.
_STAGES = {
    2: [(5, 5, 3, 96), *[(0, 3, 2, 96)] * 4, (3, 0, 4, 96)],
    3: [(3, 3, 6, 128), (5, 5, 4, 128), (0, 5, 4, 128), (0, 5, 3, 128), *[(0, 3, 4, 128)] * 2],
}


def build(image: Tensor, architecture: Architecture) -> Features:
    """Build the backbone. ImageNet's mean and deviation are folded into the stem on loading."""
    x = _STYLE.conv(image, f"{ROOT}/conv_stem", 32, 3, stride=2)
    taps = {}
    for stage, (hidden, width) in enumerate([(32, 32), (96, 64)]):
        x = _STYLE.conv(x, f"{ROOT}/blocks.{stage}.0", hidden, 3, stride=2)
        taps[4 << stage] = x = _STYLE.conv(x, f"{ROOT}/blocks.{stage}.1", width)
    strides = Strides(architecture.output_stride, current=8)
    for stage, units in _STAGES.items():
        taps[strides.current] = x
        for index, (first, middle, expansion, width) in enumerate(units):
            scope, shortcut = f"{ROOT}/blocks.{stage}.{index}", x
            stride, rate = strides.take(1 if index else 2)
            if first:
                x = _STYLE.depthwise(x, f"{scope}.dw_start", first, rate=rate, activation="linear")
            x = _STYLE.conv(x, f"{scope}.pw_exp", x.shape[-1] * expansion)
            if middle:
                x = _STYLE.depthwise(x, f"{scope}.dw_mid", middle, stride=stride, rate=rate)
            x = _STYLE.conv(x, f"{scope}.pw_proj", width, activation="linear")
            if index:
                x = x + shortcut
    return Features(x, {s: tap for s, tap in taps.items() if s < architecture.output_stride})
