"""How the TFLite converter is set for each name in `settings.PRECISIONS`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from deeplab_egoarm.models.layers import Tensor
from deeplab_egoarm.models.network import scale_pixels


def float32(converter: Any, calibration: Sequence[np.ndarray]) -> None:
    """The converter's default."""


def float16(converter: Any, calibration: Sequence[np.ndarray]) -> None:
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.target_spec.supported_types = [tf.float16]


def int8(converter: Any, calibration: Sequence[np.ndarray]) -> None:
    def batches() -> Iterator[list[Tensor]]:
        for image in calibration:
            image = image.copy()
            image[0, :2] = [[0], [255]]  # pins the input's range, so that it takes raw pixels
            yield [scale_pixels(image[None])]

    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = batches
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = tf.uint8  # MediaPipe feeds uint8 or float, never int8
