"""ImageNet weights from timm's safetensors files, renamed and transposed for our backbones."""

import re

import numpy as np

from deeplab_egoarm.models.backbones import IMAGENET_MEAN, IMAGENET_STD, mobilenet_v4, resnet_timm

_LEAVES = {
    "weight": "gamma",
    "bias": "beta",
    "running_mean": "moving_mean",
    "running_var": "moving_variance",
}
# From a timm module to the scope of its convolution, which also holds its batch norm here.
_MOBILENET_SCOPES = [(r"^bn1$", "conv_stem"), (r"\.(conv|bn1?)$", "")]
_RESNET_SCOPES = [(r"bn(\d)$", r"conv\1"), (r"downsample\.\d$", "downsample")]


def convert(tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return a timm MobileNetV4's or ResNet's backbone under our variable names."""
    mobile = "conv_stem.weight" in tensors
    root = mobilenet_v4.ROOT if mobile else resnet_timm.ROOT
    weights = {}
    for key, value in tensors.items():
        scope, _, leaf = key.rpartition(".")
        if leaf not in _LEAVES or re.match(r"fc|classifier|conv_head|norm_head|blocks\.4", scope):
            continue
        for pattern, replacement in _MOBILENET_SCOPES if mobile else _RESNET_SCOPES:
            scope = re.sub(pattern, replacement, scope)
        if value.ndim != 4:
            weights[f"{root}/{scope}/BatchNorm/{_LEAVES[leaf]}"] = value
        elif ".dw_" in scope:
            weights[f"{root}/{scope}/depthwise_weights"] = value.transpose(2, 3, 0, 1)
        else:
            weights[f"{root}/{scope}/weights"] = value.transpose(2, 3, 1, 0)
    if mobile:
        _fold_normalisation(weights, f"{root}/conv_stem")
    return weights


def _fold_normalisation(weights: dict[str, np.ndarray], stem: str) -> None:
    """Make the stem take [-1, 1], which saves a phone two passes over the frame."""
    mean, std = np.array(IMAGENET_MEAN)[:, None], np.array(IMAGENET_STD)[:, None]
    kernel, statistic = weights[f"{stem}/weights"], f"{stem}/BatchNorm/moving_mean"
    weights[statistic] = weights[statistic] - (kernel * (0.5 - mean) / std).sum(axis=(0, 1, 2))
    weights[f"{stem}/weights"] = kernel * 0.5 / std
