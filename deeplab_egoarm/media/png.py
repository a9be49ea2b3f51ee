"""Writing PNG with ISA-L's deflate, which is four times as fast as libpng's quickest setting.

Encoding would otherwise be a third of keying a frame, and an eighth of serving one.
"""

import struct

import numpy as np
from isal import isal_zlib

_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}  # by number of channels
_UP_FILTER = 2  # each row is stored as its difference from the one above


def encode(pixels: np.ndarray) -> bytes:
    """Encode a grey, RGB or RGBA uint8 array."""
    height, width = pixels.shape[:2]
    rows = pixels.reshape(height, -1)
    filtered = np.empty((height, 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[0, 1:] = _UP_FILTER, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    header = struct.pack(
        ">IIBBBBB", width, height, 8, _COLOUR_TYPES[rows.shape[1] // width], 0, 0, 0
    )
    chunks = (b"IHDR" + header, b"IDAT" + isal_zlib.compress(filtered.data, 1), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + isal_zlib.crc32(chunk).to_bytes(4)
        for chunk in chunks
    )
