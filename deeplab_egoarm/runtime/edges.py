"""From coarse log-odds to an alpha at the frame's size."""

import cv2
import numpy as np


def upsample(odds: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Return the network's own probability, from its log-odds resized bilinearly."""
    odds = cv2.resize(odds, frame.shape[1::-1])
    return np.rint(127.5 + 127.5 * np.tanh(odds / 2)).astype(np.uint8)


def refine(odds: np.ndarray, small: np.ndarray, frame: np.ndarray) -> np.ndarray:
    return upsample(odds, frame)
