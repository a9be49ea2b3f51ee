"""DINOv2 (Oquab et al., 2023), a vision transformer, as a frozen source of features."""

from pathlib import Path

import cv2
import numpy as np
import tensorflow as tf

from deeplab_egoarm.errors import require
from deeplab_egoarm.models import weights_file, zoo
from deeplab_egoarm.models.backbones import IMAGENET_MEAN, IMAGENET_STD
from deeplab_egoarm.models.layers import Tensor

GRID = 18  # patches along each side
_PATCH, _HEAD_WIDTH, _EPSILON = 14, 64, 1e-6


class Encoder:
    """Maps an RGB picture to a GRID × GRID map of an early, a middle and the last block's tokens.

    `source` is a name on Hugging Face, or the path of its model.safetensors.
    """

    def __init__(self, source: str) -> None:
        path = Path(source).expanduser()
        self._weights, _ = weights_file.read_tensors(
            path if path.exists() else zoo.from_hub(source)
        )
        self._depth = sum(name.endswith("mlp.fc1.weight") for name in self._weights)
        require(
            self._depth and "encoder.layer.0.layer_scale1.lambda1" in self._weights,
            f"{source} is not DINOv2. Give facebook/dinov2-small, -base or -large.",
        )
        self._run = tf.function(self._features).get_concrete_function(
            tf.TensorSpec((_PATCH * GRID, _PATCH * GRID, 3), tf.uint8)
        )

    def __call__(self, image: np.ndarray) -> np.ndarray:
        small = cv2.resize(image, (_PATCH * GRID,) * 2, interpolation=cv2.INTER_AREA)
        features: np.ndarray = self._run(tf.constant(small)).numpy()
        return features

    def _features(self, image: Tensor) -> Tensor:
        tokens, taps = self._embedded(image), []
        for index in range(self._depth):
            tokens = self._block(tokens, f"encoder.layer.{index}")
            if index + 1 in (self._depth // 4, 2 * self._depth // 3, self._depth):
                taps.append(self._normalised(tokens, "layernorm")[1:])
        return tf.reshape(tf.concat(taps, axis=1), (GRID, GRID, -1))

    def _embedded(self, image: Tensor) -> Tensor:
        """Return the class token and a token for each patch, with their positions added."""
        kernel, bias = self._layer("embeddings.patch_embeddings.projection")
        pixels = (tf.cast(image, tf.float32) / 255 - IMAGENET_MEAN) / IMAGENET_STD
        patches = tf.nn.conv2d(pixels[None], kernel.transpose(2, 3, 1, 0), _PATCH, "VALID") + bias
        first, trained = np.split(self._weights["embeddings.position_embeddings"][0], [1])
        side = round(len(trained) ** 0.5)
        patches += tf.image.resize(trained.reshape(side, side, -1), (GRID, GRID), "bicubic")
        start = self._weights["embeddings.cls_token"][0] + first
        return tf.concat([start, tf.reshape(patches, (GRID * GRID, -1))], axis=0)

    def _block(self, tokens: Tensor, scope: str) -> Tensor:
        x, count = self._normalised(tokens, f"{scope}.norm1"), len(tokens)
        query, key, value = (
            tf.reshape(
                self._dense(x, f"{scope}.attention.attention.{part}"), (count, -1, _HEAD_WIDTH)
            )
            for part in ("query", "key", "value")
        )
        attention = tf.nn.softmax(tf.einsum("qhc,khc->hqk", query * _HEAD_WIDTH**-0.5, key))
        x = tf.reshape(tf.einsum("hqk,khc->qhc", attention, value), (count, -1))
        x = self._dense(x, f"{scope}.attention.output.dense")
        tokens += x * self._weights[f"{scope}.layer_scale1.lambda1"]
        x = self._dense(self._normalised(tokens, f"{scope}.norm2"), f"{scope}.mlp.fc1")
        x = self._dense(tf.nn.gelu(x), f"{scope}.mlp.fc2")
        return tokens + x * self._weights[f"{scope}.layer_scale2.lambda1"]

    def _dense(self, x: Tensor, scope: str) -> Tensor:
        kernel, bias = self._layer(scope)
        return tf.nn.bias_add(x @ kernel.T, bias)

    def _normalised(self, x: Tensor, scope: str) -> Tensor:
        scale, offset = self._layer(scope)
        mean, variance = tf.nn.moments(x, [-1], keepdims=True)
        return (x - mean) * tf.math.rsqrt(variance + _EPSILON) * scale + offset

    def _layer(self, scope: str) -> tuple[np.ndarray, np.ndarray]:
        return self._weights[f"{scope}.weight"], self._weights[f"{scope}.bias"]
