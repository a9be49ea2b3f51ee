"""From coarse log-odds to an alpha at the frame's size."""

import functools
import itertools

import cv2
import numpy as np

_REACH = 2.3  # cells: the deviation of the Gaussian window that colours are learnt from
_FINER = 3  # chroma is taken on a grid this much finer than the network's, and luma from the frame
_SURE = 5.0  # log-odds
_DOUBT = -1.0  # log-odds below which a cell is background, unless its neighbour is not
_TRUST = 0.06  # the log-odds' weight beside the colours' verdict, which lies around -1 to 1
_FLATNESS = np.diag([100, 3, 3]).astype(np.float32)[..., None, None]  # noise in Y, Cr and Cb
_CHROMA_PENALTY = 1.1  # where both show an edge, luma should place it: it is the sharper
_GAIN = 5 * 127.5  # the alpha saturates a fifth of the way to certainty, which leaves no halo
_FINE_FRAME = 320  # from this size, luma is averaged 2×2, or its noise would fray the edge
_MAX_BOXES = 4
_MARGIN = np.ones((3, 3), np.uint8)


def upsample(odds: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Return the network's own probability, from its log-odds resized bilinearly."""
    odds = cv2.resize(odds, frame.shape[1::-1])
    return np.rint(127.5 + 127.5 * np.tanh(odds / 2)).astype(np.uint8)


def refine(odds: np.ndarray, small: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Return an alpha whose edge follows the full-size frame's.

    This is the fast guided filter (He and Sun, 2015) in colour: around each coarse cell the mask
    is fitted as a linear function of Y, Cr and Cb, which is then applied to the frame's own pixels.
    The log-odds are added, so colour moves the edge only where the network is in doubt. Only the
    boxes that hold an arm are worked on.
    """
    odds = _without_strays(odds)
    (rows, columns), (height, width) = odds.shape, frame.shape[:2]
    alpha, boxes = np.zeros((height, width), np.uint8), _boxes(odds)
    if not boxes:
        return alpha
    colours = cv2.cvtColor(
        cv2.resize(small, (_FINER * columns, _FINER * rows)), cv2.COLOR_RGB2YCrCb
    )
    *slopes, offset = _fit(_GAIN * np.tanh(odds * 0.5), colours)
    offset += _GAIN * _TRUST * odds + 127.5
    halve = min(height, width) >= _FINE_FRAME
    for left, top, across, down in boxes:
        cells = np.s_[top : top + down, left : left + across]
        x0, x1 = round(left * width / columns), round((left + across) * width / columns)
        y0, y1 = round(top * height / rows), round((top + down) * height / rows)
        if x1 > x0 and y1 > y0:
            finer = tuple(slice(_FINER * part.start, _FINER * part.stop) for part in cells)
            _, *chroma = cv2.split(colours[finer])
            rest = offset[cells]
            for slope, guide in zip(slopes[1:], chroma, strict=True):
                rest = _apply(slope[cells], guide, rest, cv2.CV_32F)
            luma = cv2.cvtColor(frame[y0:y1, x0:x1], cv2.COLOR_RGB2GRAY)
            if halve:
                luma = cv2.resize(luma, ((x1 - x0 + 1) // 2, (y1 - y0 + 1) // 2))
            part = _apply(slopes[0][cells], luma, rest, cv2.CV_8U)
            cv2.resize(part, (x1 - x0, y1 - y0), alpha[y0:y1, x0:x1])
    return alpha


def _fit(mask: np.ndarray, colours: np.ndarray) -> list[np.ndarray]:
    """Regress `mask` on the colours around each cell. Return three slopes and an offset."""
    values = np.array([*cv2.split(cv2.resize(colours, mask.shape[::-1])), mask], np.float32)
    down, across = map(_window, mask.shape)
    means = down @ values @ across.T
    system = down @ (values[:3, None] * values) @ across.T
    system -= means[:3, None] * means
    system[(1, 2), (1, 2)] *= _CHROMA_PENALTY
    system[:, :3] += _FLATNESS
    for pivot in range(3):  # Gauss-Jordan on every cell at once; covariances need no row swaps
        row = system[pivot, pivot + 1 :] / system[pivot, pivot]
        system[:, pivot + 1 :] -= system[:, pivot, None] * row
        system[pivot, pivot + 1 :] = row
    slopes = system[:, 3]
    offset = means[3] - (slopes * means[:3]).sum(axis=0)
    return [cv2.resize(plane, mask.shape[::-1]) for plane in (*slopes, offset)]


@functools.lru_cache(maxsize=8)
def _window(cells: int) -> np.ndarray:
    """Return the matrix of Gaussian means along an axis. They are smooth, so half as many do."""
    count = -(-cells // 2)
    centres = (np.arange(count) + 0.5) * cells / count - 0.5
    distances = np.abs(centres[:, None] - np.arange(cells)) / _REACH
    weights = np.exp(-0.5 * distances**2) * (distances < 3)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _apply(slope: np.ndarray, guide: np.ndarray, offset: np.ndarray, depth: int) -> np.ndarray:
    """Return slope × guide + offset at the guide's size, clipped to OpenCV's type `depth`."""
    size = guide.shape[::-1]
    product = cv2.resize(slope, size)
    cv2.multiply(product, guide, product, dtype=cv2.CV_32F)
    return cv2.add(product, cv2.resize(offset, size), dtype=depth)


def _without_strays(odds: np.ndarray) -> np.ndarray:
    """An arm enters from below or from a side: drop pieces that do not, unless they are sure."""
    count, pieces = cv2.connectedComponents((odds > 0).view(np.uint8))
    kept = np.zeros(count, bool)
    for evidence in (0, pieces[-1], pieces[:, 0], pieces[:, -1], pieces[odds > _SURE]):
        kept[evidence] = True
    return odds if kept.all() else np.where(kept[pieces], odds, np.float32(-3))


def _boxes(odds: np.ndarray) -> list[tuple[int, ...]]:
    """Return boxes of cells that do not overlap and hold all that may be arm."""
    near = cv2.dilate((odds > _DOUBT).view(np.uint8), _MARGIN)
    outlines, _ = cv2.findContours(near, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = [cv2.boundingRect(outline) for outline in outlines]
    apart = len(boxes) <= _MAX_BOXES and not any(
        x < u + s and u < x + w and y < v + t and v < y + h
        for (x, y, w, h), (u, v, s, t) in itertools.combinations(boxes, 2)
    )
    return boxes if apart else [cv2.boundingRect(near)]
