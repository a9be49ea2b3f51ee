"""Our checkpoint format: one safetensors file, so that opening it can run no code."""

import dataclasses
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from deeplab_egoarm.architecture import Architecture
from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.media import files
from deeplab_egoarm.models.network import Network

_OPTIMIZER = "optimizer/"


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    """Weights with their architecture and, from a training run, what resuming needs."""

    architecture: Architecture
    weights: dict[str, np.ndarray]
    optimizer: list[np.ndarray] = dataclasses.field(default_factory=list)
    progress: dict[str, Any] = dataclasses.field(default_factory=dict)

    def network(self, **changes: Any) -> Network:
        """Build the network, with `changes` to its architecture, and load the weights."""
        network = Network(dataclasses.replace(self.architecture, **changes))
        network.set_weights(self.weights)
        return network

    def mixed_with(self, other: "Checkpoint", share: float) -> "Checkpoint":
        """Return an average that has `share` of `other`. One must be fine-tuned from the other."""
        weights = {k: (1 - share) * v + share * other.weights[k] for k, v in self.weights.items()}
        return Checkpoint(self.architecture, weights)


def save(path: Path, checkpoint: Checkpoint) -> None:
    """Write a checkpoint atomically."""
    slots = {f"{_OPTIMIZER}{i:05}": np.array(v) for i, v in enumerate(checkpoint.optimizer)}
    tensors = {k: np.asarray(v, order="C") for k, v in (checkpoint.weights | slots).items()}
    header = {
        "format_version": files.FORMAT_VERSION,
        "architecture": dataclasses.asdict(checkpoint.architecture),
        "progress": checkpoint.progress,
        "crc32": checksum(tensors),
    }
    files.write_bytes(path, safetensors.numpy.save(tensors, {"egoarm": json.dumps(header)}))


def read_tensors(path: Path) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """Return the tensors and metadata of any safetensors file."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return {key: file.get_tensor(key) for key in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except (safetensors.SafetensorError, OSError) as error:
        raise InputError(f"{path} is not a whole checkpoint ({error}). Restore it.") from error


def load(path: Path) -> Checkpoint:
    """Read a checkpoint, and raise `InputError` if it is damaged or not ours."""
    tensors, metadata = read_tensors(path)
    require("egoarm" in metadata, f"{path} is not an egoarm checkpoint. Give a training run.")
    header = json.loads(metadata["egoarm"])
    files.check_version(header, path)
    require(checksum(tensors) == header["crc32"], f"{path} is damaged (bad checksum). Restore it.")
    return Checkpoint(
        Architecture.of(**header["architecture"]),
        {key: value for key, value in tensors.items() if not key.startswith(_OPTIMIZER)},
        [tensors[key] for key in sorted(tensors) if key.startswith(_OPTIMIZER)],
        header["progress"],
    )


def checksum(tensors: dict[str, np.ndarray]) -> int:
    crc = 0
    for key in sorted(tensors):
        crc = zlib.crc32(tensors[key].tobytes(), crc)
    return crc
