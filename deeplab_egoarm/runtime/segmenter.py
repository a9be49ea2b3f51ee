"""The public API."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from deeplab_egoarm import runs
from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.media import limits
from deeplab_egoarm.runtime import edges, litert, saved_model, steadiness

_MAX_DEFAULT_THREADS = 4  # the network is too small to keep more of them busy


class Segmenter:
    """Finds the wearer's arms in a frame. It keeps no state, and several threads may call it.

    Args:
        model: a .tflite file, a SavedModel, an export folder or a training run. By default, the
            shipped model.
        threads: LiteRT's threads for one call. By default, the cores there are, up to four.
        refine: whether to fit the edge to the full-size frame, and drop doubtful pieces that
            do not reach its bottom or sides. Without it, the alpha is the
            network's own probability, as it always is for networks that work at full size.

    Raises:
        InputError: `model` is missing, damaged, or not a segmenter.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        threads: int | None = None,
        refine: bool = True,
    ) -> None:
        path = runs.SHIPPED_MODEL if model is None else Path(model).expanduser()
        require(path.exists(), f"{path} does not exist. Check the model's path.")
        require(threads is None or threads >= 1, f"threads is {threads}; it must be at least 1.")
        threads = threads or min(limits.core_count(), _MAX_DEFAULT_THREADS)
        self._model = (
            saved_model.SavedModel(saved_model.locate(path))
            if path.is_dir()
            else litert.LiteModel(path, threads)
        )
        self._refine = refine and self._model.is_coarse

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        """Map an H×W×3 uint8 RGB frame to an H×W uint8 alpha: 255 is arm, 0 is not.

        Raises:
            InputError: `frame` has another shape or type, or over 8192 × 8192 pixels.
        """
        frame = _checked(frame)
        return self._alpha(*self._model(frame), frame)

    def stream(self) -> Callable[[np.ndarray], np.ndarray]:
        """Return the same call for the frames of one video, in order: steady, and with no delay."""
        steady = steadiness.Steadier()

        def next_alpha(frame: np.ndarray) -> np.ndarray:
            frame = _checked(frame)
            return self._alpha(*steady(*self._model(frame)), frame)

        return next_alpha

    def _alpha(self, odds: np.ndarray, small: np.ndarray, frame: np.ndarray) -> np.ndarray:
        return edges.refine(odds, small, frame) if self._refine else edges.upsample(odds, frame)


def _checked(frame: np.ndarray) -> np.ndarray:
    frame = np.asarray(frame)
    if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or not frame.size:
        raise InputError(
            f"The frame is {frame.dtype} of shape {frame.shape}. Give uint8 RGB of shape (H, W, 3)."
        )
    limits.check_size(frame.shape[1], frame.shape[0], "The frame")
    return np.ascontiguousarray(frame)
