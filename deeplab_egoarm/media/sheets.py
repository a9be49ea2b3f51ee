"""Contact sheets."""

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np

T = TypeVar("T")
TILE = 200


def spread(items: Sequence[T], count: int) -> list[T]:
    """Return up to `count` items, evenly spaced."""
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def thumbnail(picture: np.ndarray) -> np.ndarray:
    size = [max(1, side * TILE // max(picture.shape[:2])) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size)


def captioned(picture: np.ndarray, name: str, remark: str = "") -> np.ndarray:
    """Return a tile with the picture, its name below it, and a remark in red."""
    tile, picture = np.zeros((TILE + 32, TILE + 4, 3), np.uint8), thumbnail(picture)
    tile[: picture.shape[0], : picture.shape[1]] = picture
    lines = (name[-30:], (255, 255, 255)), (remark[:36], (255, 110, 110))
    for line, (text, colour) in enumerate(lines):
        text = text.encode("ascii", "replace").decode()
        cv2.putText(tile, text, (2, TILE + 12 + 14 * line), 0, 0.36, colour, 1, cv2.LINE_AA)
    return tile


def grid(tiles: Sequence[np.ndarray], columns: int) -> np.ndarray:
    """Lay tiles of one size out in rows."""
    columns = min(columns, len(tiles))
    tiles = [*tiles, *[np.zeros_like(tiles[0])] * (-len(tiles) % columns)]
    return np.vstack([np.hstack(tiles[i : i + columns]) for i in range(0, len(tiles), columns)])
