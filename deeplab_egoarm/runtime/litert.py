"""A .tflite file on LiteRT's XNNPACK kernels."""

import collections
import contextlib
import math
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from deeplab_egoarm import startup
from deeplab_egoarm.architecture import foreground_class
from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.runtime import tflite_file

_PAD = (128, 128, 128)
_TINY = 1e-7
_CROWDED_SECONDS = 0.5


def fit(frame: np.ndarray, size: tuple[int, ...], pads: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return a network's input of `size` (width, height), and the part of it that is the frame."""
    if not pads:
        small = cv2.resize(frame, size)
        return small, small
    scale = min(1, size[0] / frame.shape[1], size[1] / frame.shape[0])
    width, height = (max(1, math.floor(side * scale + 1e-6)) for side in frame.shape[1::-1])
    small, margins = cv2.resize(frame, (width, height)), (0, size[1] - height, 0, size[0] - width)
    return cv2.copyMakeBorder(small, *margins, cv2.BORDER_CONSTANT, value=_PAD), small


class LiteModel:
    """Maps a frame to the arm's log-odds, on a grid that covers the frame but may be coarser.

    A file with no description is taken for a DeepLab: frames stretched, pixels in [-1, 1], and
    logits for each class.
    """

    def __init__(self, path: Path, threads: int) -> None:
        self._content, description = tflite_file.read(path)
        self._pads = description.get("resize") == "pad"
        self._gives_logits = not description
        self.is_coarse = description.get("resize") == "stretch"
        try:
            with startup.native_logs_hidden():
                interpreter = self._new_interpreter(threads)
        except (ValueError, RuntimeError) as error:
            raise InputError(f"{path} cannot be run ({error}). Export it again.") from error
        inputs, outputs = interpreter.get_input_details(), interpreter.get_output_details()
        shape, output = inputs[0]["shape"].tolist(), outputs[0]
        require(
            len(inputs) == 1
            and (len(shape), shape[-1], len(output["shape"]), output["dtype"])
            == (4, 3, 4, np.float32)
            and inputs[0]["dtype"] in (np.uint8, np.float32)
            and (description or output["shape"][-1] > 1),
            f"{path} is not a DeepLab segmenter. Give a file that `egoarm export` wrote.",
        )
        self._size, self._takes_bytes = (shape[2], shape[1]), inputs[0]["dtype"] == np.uint8
        self._input, self._output = inputs[0]["index"], output["index"]
        # An interpreter serves one call at a time. While calls overlap, each gets one of its own
        # with a single thread: the callers fill the cores, and more threads would only spin.
        self._wide, self._wide_is_taken = interpreter, threading.Lock()
        self._narrow: collections.deque[Any] = collections.deque()
        self._crowded_until, self._calls = 0.0, set[int]()

    def _new_interpreter(self, threads: int) -> Any:
        interpreter = Interpreter(model_content=self._content, num_threads=threads)
        interpreter.allocate_tensors()
        return interpreter

    def __call__(self, frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the float32 log-odds, and the frame at the size that the network saw it."""
        fed, small = fit(frame, self._size, self._pads)
        scores = self.run(fed)
        return self._odds(scores[: len(small), : small.shape[1]] if self._pads else scores), small

    def run(self, image: np.ndarray) -> np.ndarray:
        """Return the raw output for an RGB uint8 picture of exactly the input's size."""
        fed = image if self._takes_bytes else image * np.float32(2 / 255) - 1
        with self._borrowed() as interpreter:
            interpreter.set_tensor(self._input, fed[None])
            interpreter.invoke()
            scores: np.ndarray = interpreter.get_tensor(self._output)[0]
        return scores

    @contextlib.contextmanager
    def _borrowed(self) -> Iterator[Any]:
        with contextlib.ExitStack() as stack:
            now, caller = time.monotonic(), threading.get_ident()
            self._calls.add(caller)
            stack.callback(self._calls.discard, caller)
            if len(self._calls) > 1:
                self._crowded_until = now + _CROWDED_SECONDS
            if now >= self._crowded_until and self._wide_is_taken.acquire(blocking=False):
                stack.callback(self._wide_is_taken.release)
                interpreter = self._wide
            else:
                try:
                    interpreter = self._narrow.pop()
                except IndexError:
                    interpreter = self._new_interpreter(threads=1)
                stack.callback(self._narrow.append, interpreter)
            yield interpreter

    def _odds(self, scores: np.ndarray) -> np.ndarray:
        if scores.shape[-1] == 1:
            return np.log((scores[..., 0] + _TINY) / (1 - scores[..., 0] + _TINY))
        logits = scores if self._gives_logits else np.log(scores + 1e-30)
        chosen = foreground_class(scores.shape[-1])
        return logits[..., chosen] - np.delete(logits, chosen, -1).max(-1)
