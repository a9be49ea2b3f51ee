"""Model Garden's DeepLabv3+ checkpoints, restored by Model Garden and renamed for our layers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.media import files
from deeplab_egoarm.models.backbones import resnet_garden
from deeplab_egoarm.models.network import LOGITS_SCOPE

_STATISTICS = ("gamma", "beta", "moving_mean", "moving_variance")
_MOST_KERNELS_IN_50 = 100  # ResNet-50 with its head has 65 convolutions, ResNet-101 has 116


def build_reference(depth: int, num_classes: int) -> Any:
    """Return Model Garden's own Keras 2 model of `seg_deeplabv3plus_pascal`."""
    import tf_keras  # slow, and needed by these checkpoints alone
    from official.vision.configs import semantic_segmentation
    from official.vision.modeling import factory

    config = semantic_segmentation.seg_deeplabv3plus_pascal().task.model
    config.num_classes, config.backbone.dilated_resnet.model_id = num_classes, depth
    config.norm_activation.use_sync_bn = False
    inputs = tf_keras.layers.InputSpec(shape=[None, None, None, 3])
    model = factory.build_segmentation_model(inputs, config)
    model(tf.zeros((1, 33, 33, 3)))
    return model


def convert(prefix: str, reader: Any) -> dict[str, np.ndarray]:
    """Return the weights of the object-based checkpoint at `prefix`, under our names."""
    shapes = {k: v for k, v in reader.get_variable_to_shape_map().items() if "OPTIMIZER" not in k}
    foreign = (
        f"{prefix} is not a checkpoint of Model Garden's DeepLabv3+ ResNet, nor of the original."
    )
    classes = [shape[0] for key, shape in shapes.items() if "_classifier/bias/" in key]
    require(classes, foreign)
    kernels = sum(len(shape) == 4 for key, shape in shapes.items() if "optimizer" not in key)
    model = build_reference(101 if kernels > _MOST_KERNELS_IN_50 else 50, classes[0])
    whole = any(key.startswith("model/") for key in shapes)
    checkpoint = tf.train.Checkpoint(**{"model": model} if whole else model.checkpoint_items)
    try:
        with files.without_wildcards(Path(prefix).parent) as folder:
            status = checkpoint.read(str(folder / Path(prefix).name))
            status.expect_partial().assert_existing_objects_matched()
    except (AssertionError, ValueError) as error:
        raise InputError(foreign) from error
    classifier = model.head._classifier
    weights = {
        f"{LOGITS_SCOPE}/weights": classifier.kernel,
        f"{LOGITS_SCOPE}/biases": classifier.bias,
    }
    for scope, convolution, norm in _layers(model):
        weights[f"{scope}/weights"] = convolution.kernel
        weights |= {f"{scope}/BatchNorm/{leaf}": getattr(norm, leaf) for leaf in _STATISTICS}
    return {name: variable.numpy() for name, variable in weights.items()}


def _layers(model: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yield our scope for each convolution and its batch norm."""
    root, head, aspp = resnet_garden.ROOT, model.head, model.decoder.aspp
    stem = _weighted(model.backbone.layers)
    for index in range(3):
        yield f"{root}/conv1_{index + 1}", stem[2 * index], stem[2 * index + 1]
    for number, unit in enumerate(u for u in model.backbone.layers if hasattr(u, "_conv1")):
        for i in (1, 2, 3):
            yield (
                f"{root}/unit_{number}/conv{i}",
                getattr(unit, f"_conv{i}"),
                getattr(unit, f"_norm{i}"),
            )
        if unit._use_projection:
            yield f"{root}/unit_{number}/shortcut", unit._shortcut, unit._norm0
    scopes = ["aspp0", "aspp1", "aspp2", "aspp3", "image_pooling", "concat_projection"]
    for scope, branch in zip(scopes, [*aspp.aspp_layers, aspp.projection], strict=True):
        convolution, norm = _weighted(branch._flatten_layers(include_self=False))
        yield scope, convolution, norm
    yield "decoder/feature_projection0", head._dlv3p_conv, head._dlv3p_norm
    for index, (convolution, norm) in enumerate(zip(head._convs, head._norms, strict=True)):
        yield f"decoder/decoder_conv{index}", convolution, norm


def _weighted(layers: Any) -> list[Any]:
    return [layer for layer in layers if hasattr(layer, "kernel") or hasattr(layer, "gamma")]
