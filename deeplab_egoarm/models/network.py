"""A DeepLabv3+ network: backbone, head, logits."""

import importlib
from collections.abc import Mapping, Sequence

import keras
import numpy as np
import tensorflow as tf

from deeplab_egoarm.architecture import Architecture
from deeplab_egoarm.models.layers import Conv, Tensor, resize, spatial_size

LOGITS_SCOPE = "logits/semantic"
HEAD_SCOPES = ("image_pooling", "aspp", "concat_projection", "decoder", "logits")
PAD_VALUE = 127.5


def scale_pixels(images: Tensor) -> Tensor:
    """Map RGB values from 0–255 to the [-1, 1] that every network here takes."""
    return tf.cast(images, tf.float32) * (2 / 255) - 1


class Network:
    """The Keras model of an `Architecture`, with its weights under the original's names."""

    def __init__(self, architecture: Architecture) -> None:
        variant = architecture.variant
        backbone = importlib.import_module(f"{__package__}.backbones.{variant.backbone}")
        head = importlib.import_module(f"{__package__}.heads.{variant.head}")
        image = keras.Input((None, None, 3))
        x = head.build(backbone.build(image, architecture), architecture)
        # From the original's small start, all of a narrow head's channels turn to voting for the
        # background, and the arm's logit can then rise no higher than its bias.
        stddev = 0.01 if x.shape[-1] >= 256 else 0.3
        logits = Conv(LOGITS_SCOPE, architecture.num_classes, stddev=stddev)(x)
        self.architecture = architecture
        self.model = keras.Model(image, logits)
        self.convolutions = [layer for layer in self.model.layers if isinstance(layer, Conv)]
        self.variables = {k: v for layer in self.convolutions for k, v in layer.named.items()}

    def coarse_logits(self, scaled: Tensor, training: bool = False) -> Tensor:
        """Return float32 logits at the head's stride, for a batch in [-1, 1]."""
        return tf.cast(self.model(scaled, training=training), tf.float32)

    def logits(self, images: Tensor, training: bool = False) -> Tensor:
        """Return N×H×W×classes logits for an N×H×W×3 batch of RGB values in 0–255."""
        coarse = self.coarse_logits(scale_pixels(images), training)
        return resize(coarse, spatial_size(images), self.architecture.variant.align_corners)

    def stretched_logits(self, frames: Tensor) -> Tensor:
        """Return logits at the head's stride, for frames stretched to the crop size."""
        frames = resize(tf.cast(frames, tf.float32), self.architecture.crop_size, False)
        return self.coarse_logits(scale_pixels(frames))

    def frame_logits(self, frames: Tensor) -> Tensor:
        """Return logits for frames of any size, stretched or padded as the variant was trained."""
        size, crop = tf.shape(frames)[1:3], self.architecture.crop_size
        frames = tf.cast(frames, tf.float32)
        if self.architecture.variant.stretch:
            return resize(self.stretched_logits(frames), size, align_corners=False)
        missing = tf.maximum(crop - size, 0)
        paddings = [[0, 0], [0, missing[0]], [0, missing[1]], [0, 0]]
        padded = tf.pad(frames, paddings, constant_values=PAD_VALUE)
        return self.logits(padded)[:, : size[0], : size[1]]

    def prepare_training(self, batch_norm_decay: float | None, frozen: Sequence[str]) -> None:
        """Set how batch-norm statistics move (None: not at all), and freeze scopes by prefix."""
        for layer in self.convolutions:
            layer.trainable = not layer.scope.startswith(tuple(frozen))
            layer.batch_norm_decay = batch_norm_decay if layer.trainable else None

    def get_weights(self) -> dict[str, np.ndarray]:
        return {name: variable.numpy() for name, variable in self.variables.items()}

    def set_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        for name, value in weights.items():
            self.variables[name].assign(value.astype(np.float32))
