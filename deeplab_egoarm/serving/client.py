"""A small client of `egoarm serve`'s stream."""

import json
import ssl
from urllib.parse import urlsplit

import numpy as np
from websockets.sync.client import connect

from deeplab_egoarm.errors import InputError
from deeplab_egoarm.media import images, masks


class Client:
    """Like `Segmenter().stream()`, over the network. Use it in a `with` block.

    Args:
        address: as the server printed it, with its token if it has one.
        certificate: the server's certificate file, when that is self-signed.
    """

    def __init__(self, address: str, certificate: str | None = None) -> None:
        parts = urlsplit(address)
        secure = parts.scheme == "https"
        url = parts._replace(scheme="wss" if secure else "ws", path="/v1/stream").geturl()
        context = ssl.create_default_context(cafile=certificate) if secure else None
        self._connection = connect(url, ssl=context, compression=None, max_size=None, proxy=None)
        self._sent = 0

    def __enter__(self) -> "Client":
        self._socket = self._connection.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.__exit__(None, None, None)

    def __call__(self, frame: np.ndarray, quality: int = 85) -> np.ndarray:
        """Send an H×W×3 uint8 RGB frame as a JPEG, and return its H×W uint8 alpha."""
        self._sent = (self._sent + 1) % 2**32
        self._socket.send(self._sent.to_bytes(4) + images.encode(frame, ".jpg", quality))
        reply = self._socket.recv()
        if isinstance(reply, str):
            raise InputError(json.loads(reply)["error"])
        return masks.read_values(reply[4:])
