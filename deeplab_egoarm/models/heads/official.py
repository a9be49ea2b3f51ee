"""The original DeepLabv3+ head, variable for variable."""

import keras

from deeplab_egoarm.architecture import Architecture
from deeplab_egoarm.models.backbones import Features
from deeplab_egoarm.models.heads import image_pooling
from deeplab_egoarm.models.layers import ResizeLike, Style, Tensor

_STYLE = Style(epsilon=1e-5)
_WIDTH = 256


def build(features: Features, architecture: Architecture) -> Tensor:
    """Return the map that the logits are read from."""
    x = features.final
    branches = [image_pooling(x, _STYLE, _WIDTH, True), _STYLE.conv(x, "aspp0", _WIDTH)]
    for index, rate in enumerate(architecture.atrous_rates, 1):
        branches.append(_STYLE.separable(x, f"aspp{index}", _WIDTH, rate, stddev=0.06))
    x = _STYLE.conv(keras.layers.Concatenate()(branches), "concat_projection", _WIDTH)
    x = keras.layers.Dropout(0.1)(x)
    if architecture.decoder_output_stride:
        tap = _STYLE.conv(features.taps[4], "decoder/feature_projection0", 48)
        x = keras.layers.Concatenate()([ResizeLike(True)([x, tap]), tap])
        for index in range(2):
            x = _STYLE.separable(x, f"decoder/decoder_conv{index}", _WIDTH, stddev=0.06)
    return x
