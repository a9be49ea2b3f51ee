"""Model Garden's DeepLabv3+ head: full convolutions, pooling last, and half-pixel resizing."""

import keras

from deeplab_egoarm.architecture import Architecture
from deeplab_egoarm.models.backbones import Features
from deeplab_egoarm.models.backbones.resnet_garden import STYLE
from deeplab_egoarm.models.heads import image_pooling
from deeplab_egoarm.models.layers import ResizeLike, Tensor

_WIDTH = 256


def build(features: Features, architecture: Architecture) -> Tensor:
    """Return the map that the logits are read from."""
    x = features.final
    rates = architecture.atrous_rates or [r * 16 // architecture.output_stride for r in (6, 12, 18)]
    branches = [STYLE.conv(x, "aspp0", _WIDTH)]
    branches += [STYLE.conv(x, f"aspp{i}", _WIDTH, 3, rate=rate) for i, rate in enumerate(rates, 1)]
    branches.append(image_pooling(x, STYLE, _WIDTH, align_corners=False))
    x = STYLE.conv(keras.layers.Concatenate()(branches), "concat_projection", _WIDTH)
    tap = STYLE.conv(features.taps[4], "decoder/feature_projection0", 48)
    x = keras.layers.Concatenate()([ResizeLike(False)([x, tap]), tap])
    for index in range(2):
        x = STYLE.conv(x, f"decoder/decoder_conv{index}", _WIDTH, 3)
    return x
