"""The real-time head: a narrow ASPP, and a decoder that climbs to stride 4 an octave at a time."""

import keras

from deeplab_egoarm.architecture import Architecture
from deeplab_egoarm.models.backbones import Features
from deeplab_egoarm.models.heads import image_pooling
from deeplab_egoarm.models.layers import ResizeLike, Style, Tensor

_STYLE = Style(epsilon=1e-5)
_ASPP_WIDTH = 96
_DECODER_WIDTHS = {16: 64, 8: 32, 4: 16}


def build(features: Features, architecture: Architecture) -> Tensor:
    """Return the map that the logits are read from."""
    x = features.final
    branches = [image_pooling(x, _STYLE, _ASPP_WIDTH, False), _STYLE.conv(x, "aspp0", _ASPP_WIDTH)]
    for index, rate in enumerate(architecture.atrous_rates or (2, 3), 1):
        branches.append(_STYLE.separable(x, f"aspp{index}", _ASPP_WIDTH, rate))
    x = _STYLE.conv(keras.layers.Concatenate()(branches), "concat_projection", _ASPP_WIDTH)
    for stride in sorted(features.taps, reverse=True):
        scope, width = f"decoder/stride{stride}", _DECODER_WIDTHS[stride]
        tap = _STYLE.conv(features.taps[stride], f"{scope}_tap", width, activation="linear")
        x = _STYLE.conv(x, f"{scope}_projection", width, activation="linear")
        x = keras.layers.ReLU()(ResizeLike(False)([x, tap]) + tap)
        x = _STYLE.separable(x, scope, width)
    return x
