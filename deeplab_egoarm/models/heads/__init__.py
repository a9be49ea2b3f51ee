"""Heads: each takes a backbone's `Features` through ASPP and a decoder."""

import keras

from deeplab_egoarm.models.layers import ResizeLike, Style, Tensor


def image_pooling(x: Tensor, style: Style, width: int, align_corners: bool) -> Tensor:
    """ASPP's global branch: the mean of the map, projected and spread over the map again."""
    pooled = keras.layers.GlobalAveragePooling2D(keepdims=True)(x)
    return ResizeLike(align_corners)([style.conv(pooled, "image_pooling", width), x])
