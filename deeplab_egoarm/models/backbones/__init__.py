"""Backbones: each takes images in [-1, 1] and returns `Features`."""

import dataclasses

import keras

from deeplab_egoarm.models.layers import Style, Tensor

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


@dataclasses.dataclass(frozen=True)
class Features:
    """A backbone's last map, and the earlier maps that a decoder may use, keyed by stride."""

    final: Tensor
    taps: dict[int, Tensor]


class Strides:
    """Turns strides into atrous rates once a backbone has reached its output stride."""

    def __init__(self, output_stride: int, current: int) -> None:
        self.output_stride, self.current, self.rate = output_stride, current, 1

    def take(self, stride: int) -> tuple[int, int]:
        """Return (stride, rate) for a unit that nominally has `stride`."""
        rate = self.rate
        if self.current < self.output_stride:
            self.current *= stride
            return stride, rate
        self.rate *= stride
        return 1, rate


def imagenet_scaling(image: Tensor) -> Tensor:
    """Map [-1, 1] to the zero mean and unit deviation that ImageNet-normalised weights expect."""
    mean = [2 * value - 1 for value in IMAGENET_MEAN]
    variance = [(2 * value) ** 2 for value in IMAGENET_STD]
    return keras.layers.Normalization(mean=mean, variance=variance)(image)


def bottleneck(x: Tensor, style: Style, prefix: str, width: int, stride: int, rate: int) -> Tensor:
    """The residual branch of a ResNet unit, before the sum."""
    x = style.conv(x, f"{prefix}conv1", width)
    x = style.conv(x, f"{prefix}conv2", width, 3, stride=stride, rate=rate)
    return style.conv(x, f"{prefix}conv3", 4 * width, activation="linear")


def resnet_stem(image: Tensor, style: Style, root: str) -> Tensor:
    """Three 3×3 convolutions and a pooling, down to stride 4."""
    x = style.conv(image, f"{root}/conv1_1", 64, 3, stride=2)
    x = style.conv(x, f"{root}/conv1_2", 64, 3)
    return keras.layers.MaxPool2D(3, 2, "same")(style.conv(x, f"{root}/conv1_3", 128, 3))
