"""From coarse log-odds to an alpha at the frame's size."""

import itertools

import cv2
import numpy as np

_WINDOW = (3, 3)  # cells of the filter's grid
_FINER = 1.5  # the filter works on a grid this much finer than the network's
_SURE = 5.0  # log-odds
_FLATNESS = 100.0  # a variance of grey levels below which the picture shows no edge to follow
_GAIN = 3 * 127.5  # the alpha saturates a third of the way to certainty, which leaves no halo
_MAX_BOXES = 4
_MARGIN = np.ones((3, 3), np.uint8)


def upsample(odds: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Return the network's own probability, from its log-odds resized bilinearly."""
    odds = cv2.resize(odds, frame.shape[1::-1])
    return np.rint(127.5 + 127.5 * np.tanh(odds / 2)).astype(np.uint8)


def refine(odds: np.ndarray, small: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Return an alpha whose edge follows the full-size frame's.

    This is the fast guided filter (He and Sun, 2015): around each coarse cell the mask is fitted
    as slope × grey + offset, and those two smooth maps are applied to the frame's own grey. Only
    the boxes that hold an arm are worked at full size.
    """
    odds = cv2.resize(
        _without_strays(odds), None, fx=_FINER, fy=_FINER, interpolation=cv2.INTER_CUBIC
    )
    rows, columns = odds.shape
    grey = cv2.resize(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), (2 * columns, 2 * rows))
    grey = cv2.resize(grey, (columns, rows)).astype(np.float32)
    mask = np.tanh(odds * 0.5)
    mean_grey, mean_mask = cv2.blur(grey, _WINDOW), cv2.blur(mask, _WINDOW)
    covariance = cv2.blur(grey * mask, _WINDOW) - mean_grey * mean_mask
    variance = cv2.blur(grey * grey, _WINDOW) - mean_grey * mean_grey
    slope = (0.75 * _GAIN) * covariance / (variance + _FLATNESS)
    # A quarter of the unfiltered mask keeps fingers that are narrower than the window.
    offset = _GAIN * (0.75 * mean_mask + 0.25 * mask) - slope * mean_grey + 127.5
    height, width = frame.shape[:2]
    alpha = np.zeros((height, width), np.uint8)
    for left, top, across, down in _boxes(mask):
        cells = np.s_[top : top + down, left : left + across]
        x0, x1 = round(left * width / columns), round((left + across) * width / columns)
        y0, y1 = round(top * height / rows), round((top + down) * height / rows)
        if x1 > x0 and y1 > y0:
            size, guide = (x1 - x0, y1 - y0), cv2.cvtColor(frame[y0:y1, x0:x1], cv2.COLOR_RGB2GRAY)
            product = cv2.resize(slope[cells], size)
            cv2.multiply(product, guide, product, dtype=cv2.CV_32F)
            cv2.add(product, cv2.resize(offset[cells], size), alpha[y0:y1, x0:x1], dtype=cv2.CV_8U)
    return alpha


def _without_strays(odds: np.ndarray) -> np.ndarray:
    """An arm enters from below or from a side: drop pieces that do not, unless they are sure."""
    count, pieces = cv2.connectedComponents((odds > 0).view(np.uint8))
    kept = np.zeros(count, bool)
    for evidence in (0, pieces[-1], pieces[:, 0], pieces[:, -1], pieces[odds > _SURE]):
        kept[evidence] = True
    return odds if kept.all() else np.where(kept[pieces], odds, np.float32(-3))


def _boxes(mask: np.ndarray) -> list[tuple[int, ...]]:
    """Return boxes of cells that do not overlap and hold all that may be arm."""
    near = cv2.dilate((mask > -0.5).view(np.uint8), _MARGIN)
    outlines, _ = cv2.findContours(near, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = [cv2.boundingRect(outline) for outline in outlines]
    apart = len(boxes) <= _MAX_BOXES and not any(
        x < u + s and u < x + w and y < v + t and v < y + h
        for (x, y, w, h), (u, v, s, t) in itertools.combinations(boxes, 2)
    )
    return boxes if apart else [cv2.boundingRect(near)]
