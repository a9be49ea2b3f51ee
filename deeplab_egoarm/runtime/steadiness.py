"""Steadiness over time, without looking ahead."""

import cv2
import numpy as np

_MEMORY = 0.85  # the past's weight where nothing moves
_NOISE, _MOTION = 3.0, 10.0  # grey levels of change at which memory starts to fade, and is gone
_GRID = (64, 64)
_REACH = np.ones((3, 3), np.uint8)
_WEIGHTS = np.interp(np.arange(256), (_NOISE, _MOTION), (_MEMORY, 0)).astype(np.float32)


class Steadier:
    """Averages over time where the picture is still, and not at all where it moves."""

    def __init__(self) -> None:
        self._past: tuple[np.ndarray, np.ndarray] | None = None
        self._picture = np.zeros((*_GRID, 3), np.uint8)

    def __call__(self, odds: np.ndarray, small: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the steadied log-odds, and the small frame whose colours refine them."""
        # Two halvings and a blur average away the sensor's noise, but not an arm's edge.
        picture = cv2.blur(cv2.resize(cv2.resize(small, (128, 128)), _GRID), (2, 2))
        if self._past and self._past[1].shape == small.shape:
            change = cv2.cvtColor(cv2.absdiff(picture, self._picture), cv2.COLOR_RGB2GRAY)
            weights = cv2.LUT(cv2.dilate(change, _REACH), _WEIGHTS)
            odds, small = (
                _blend(odds, self._past[0], weights),
                _blend(small, self._past[1], weights),
            )
        self._past, self._picture = (odds, small), picture
        return odds, small


def _blend(now: np.ndarray, past: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights = cv2.resize(weights, now.shape[1::-1])
    return cv2.blendLinear(now, past, 1 - weights, weights)
