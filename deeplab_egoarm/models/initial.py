"""`--tf_initial_checkpoint`: find the weights, read them, and load those that fit."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from deeplab_egoarm import runs
from deeplab_egoarm.architecture import Architecture
from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.models import garden_weights, timm_weights, weights_file, zoo
from deeplab_egoarm.models.network import HEAD_SCOPES, Network

# Optimiser state and the ImageNet classifier, which no segmentation network has a place for.
_NOT_NETWORK = re.compile(
    r"^global_step$|^beta\d_power$|/(Momentum|RMSProp(_1)?|Adam(_1)?|ExponentialMovingAverage)$"
    r"|^[^/]+/[Ll]ogits/|^MobilenetV2/Conv_1/"
)


@dataclasses.dataclass(frozen=True)
class Report:
    """Variable names: taken from the checkpoint, left as initialised, and without a place."""

    loaded: list[str]
    fresh: list[str]
    unused: list[str]

    def __str__(self) -> str:
        text = f"Loaded {len(self.loaded)} variables. Fresh: {_scopes(self.fresh) or 'none'}."
        return text + (f" Not used: {_scopes(self.unused)}." if self.unused else "")


def _scopes(names: Sequence[str]) -> str:
    return ", ".join(dict.fromkeys(name.split("/")[0] for name in names))


def read(source: str) -> dict[str, np.ndarray]:
    """Return the network variables of a checkpoint, under the original DeepLab's names.

    `source` is a TensorFlow prefix, a folder, a .tar.gz, a model-zoo name, `timm/<name>`, a
    .safetensors file, a training run, or `shipped`.
    """
    if ours := _ours(source):
        return ours.weights
    path = zoo.locate(source)
    if path.suffix == ".safetensors":
        return timm_weights.convert(weights_file.read_tensors(path)[0])
    prefix = _prefix(path)
    try:
        reader = tf.train.load_checkpoint(prefix)
        names = list(reader.get_variable_to_shape_map())
        if "_CHECKPOINTABLE_OBJECT_GRAPH" in names:
            return garden_weights.convert(prefix, reader)
        return {name: reader.get_tensor(name) for name in network_names(names)}
    except (tf.errors.OpError, RuntimeError, IndexError) as error:
        raise InputError(
            f"The checkpoint {prefix} is damaged, or its .data file is missing. Fetch it again."
        ) from error


def _ours(source: str) -> weights_file.Checkpoint | None:
    path = runs.SHIPPED_WEIGHTS if source == "shipped" else Path(source).expanduser()
    path = runs.best_checkpoint(path) if runs.is_run(path) else path
    is_ours = path.suffix == ".safetensors" and "egoarm" in weights_file.read_tensors(path)[1]
    return weights_file.load(path) if is_ours else None


def whole_network(source: str, choices: Mapping[str, Any], output_stride: int = 8) -> Network:
    """Return the trained network in `source`, with no layer left fresh or unused.

    Our checkpoints hold their architecture, which `choices` may change. An official one does not:
    `choices` describe it, over the defaults of the original's export_model.py.
    """
    if ours := _ours(source):
        defaults = dataclasses.asdict(ours.architecture)
    else:
        defaults = {
            "model_variant": "mobilenet_v2",
            "num_classes": 21,
            "output_stride": output_stride,
        }
    network = Network(Architecture.of(**defaults | dict(choices)))
    report = load(network, source)
    require(
        not (report.fresh or report.unused),
        f"{source} does not hold exactly this network. {report} "
        "Check --num_classes, --atrous_rates and --decoder_output_stride.",
    )
    return network


def network_names(names: Sequence[str]) -> list[str]:
    """Return the names in an official checkpoint that belong to the segmentation network."""
    return [name for name in names if not _NOT_NETWORK.search(name)]


def _prefix(path: Path) -> str:
    if not path.is_dir():
        return re.sub(r"\.(index|meta|data-\d+-of-\d+)$", "", str(path))
    indexes = [index for index in path.rglob("*.index") if not index.name.startswith(".")]
    require(indexes, f"{path} holds no checkpoint (*.index). Give the folder that does.")
    stems = {re.sub(r"-\d+\.index$", "", str(index)) for index in indexes}
    require(len(stems) == 1, f"{path} holds several checkpoints. Give the prefix of one.")
    newest = max(indexes, key=lambda index: (len(index.name), index.name))
    return str(newest.with_suffix(""))


def load(network: Network, source: str, skip: Sequence[str] = ()) -> Report:
    """Load `source` into `network`, apart from the scopes in `skip`.

    The backbone must match whole. Head layers whose shapes differ, as the logits' do when the
    number of classes changes, start fresh.
    """
    weights = read(source)
    fits = {
        name: name in weights and weights[name].shape == tuple(variable.shape)
        for name, variable in network.variables.items()
    }
    unused = [name for name in weights if name not in fits]
    misfits = [name for name in fits if not fits[name]] + unused
    wrong = [name for name in misfits if not name.startswith(HEAD_SCOPES)]
    if wrong:
        found = _scopes([name for name in weights if not name.startswith(HEAD_SCOPES)][:1])
        raise InputError(
            f"{source} is not a {network.architecture.model_variant} checkpoint: its backbone is "
            f"{found or 'unknown'}, and {len(wrong)} variables do not match, such as {wrong[0]}. "
            "Check --model_variant and --depth_multiplier."
        )
    loaded = [
        name
        for layer in network.convolutions
        if all(fits[name] for name in layer.named) and not layer.scope.startswith(tuple(skip))
        for name in layer.named
    ]
    network.set_weights({name: weights[name] for name in loaded})
    return Report(loaded, [name for name in fits if name not in set(loaded)], unused)
