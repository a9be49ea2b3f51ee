"""A SavedModel that `export` or `train` wrote. TensorFlow is imported only when one is opened."""

import importlib
from pathlib import Path

import cv2
import numpy as np

from deeplab_egoarm import runs, startup
from deeplab_egoarm.architecture import Architecture
from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.media import files

# A SavedModel is a program. These operations touch files or call Python, and a network needs none.
_UNSAFE = (
    "PyFunc",
    "File",
    "Dataset",
    "Reader",
    "Print",
    "Debug",
    "Summary",
    "Rpc",
    "ImmutableConst",
)
_STORAGE = {
    "Save",
    "SaveSlices",
    "SaveV2",
    "Restore",
    "RestoreV2",
    "MergeV2Checkpoints",
    "ShardedFilename",
}


def locate(path: Path) -> Path:
    """Return the SavedModel of a run, the newest version in an export folder, or `path` itself."""
    if runs.is_run(path):
        folder = path / runs.SAVED_MODEL
        require(folder.exists(), f"{path} has no SavedModel yet. Let it train on, or export it.")
        return folder
    folder = max(runs.versions(path), key=lambda version: int(version.name), default=path)
    require(
        (folder / runs.SAVED_MODEL_DESCRIPTION).exists(),
        f"{path} is not a model. Give a .tflite file, a training run, or an export folder.",
    )
    return folder


class SavedModel:
    """Maps a frame to the arm's log-odds as `LiteModel` does."""

    def __init__(self, folder: Path) -> None:
        description = files.read_json(folder / runs.SAVED_MODEL_DESCRIPTION)
        architecture = Architecture.of(**description["architecture"])
        self.is_coarse, self._size = architecture.variant.stretch, architecture.crop_size[::-1]
        tf = startup.tensorflow()
        try:
            _refuse_side_effects(folder)
            with files.without_wildcards(folder) as plain:
                self._model = tf.saved_model.load(str(plain))
            self._odds = startup.quiet_at_first(self._model.signatures["log_odds"])
        except InputError:
            raise
        except Exception as error:  # the loader raises a dozen kinds
            raise InputError(
                f"{folder} is damaged ({type(error).__name__}). Export it again."
            ) from error

    def __call__(self, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        small = cv2.resize(frame, self._size)
        fed = small if self.is_coarse else frame
        return self._odds(ImageTensor=fed[None])["log_odds"].numpy()[0], small


def _refuse_side_effects(folder: Path) -> None:
    """Allow file access only in the standard functions that save and restore the weights."""
    parse = importlib.import_module("tensorflow.python.saved_model.loader_impl").parse_saved_model
    for meta_graph in parse(str(folder)).meta_graphs:
        graph = meta_graph.graph_def
        bodies = {"": graph.node} | {f.signature.name: f.node_def for f in graph.library.function}
        for name, nodes in bodies.items():
            stores = name.startswith(("__inference__traced_save", "__inference__traced_restore"))
            for node in nodes:
                calls = (value.func.name for value in node.attr.values())
                unsafe = any(word in node.op for word in _UNSAFE) or node.op in _STORAGE
                require(
                    (not unsafe or (stores and node.op in _STORAGE))
                    and not (name and any("__traced_save" in call for call in calls)),
                    f"{folder} holds a {node.op} operation, which can reach outside the model. "
                    "It was not opened.",
                )
