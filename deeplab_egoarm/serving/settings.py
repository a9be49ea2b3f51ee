"""What `serve` is told, and its fixed limits."""

import dataclasses
from pathlib import Path

from deeplab_egoarm.errors import require
from deeplab_egoarm.options import Settings, option

MAX_FRAME_BYTES = 16 << 20
MAX_FRAME_PIXELS = 4096 * 4096
MAX_CLIP_BYTES = 256 << 20
MAX_TAKES = 1000
BODY_SECONDS = 20  # for a frame to arrive, and between the chunks of a clip
IDLE_SECONDS = 120  # before a silent WebSocket is closed


@dataclasses.dataclass(frozen=True, kw_only=True)
class ServeSettings(Settings):
    """Serve the live page, the segmentation API and the capture page."""

    host: str = option("127.0.0.1", "Where to listen. Beyond loopback: HTTPS and a token.")
    port: int = option(8000, "The port; 0 picks a free one.", 0, 65535)
    model: Path | None = option(None, "A .tflite file; by default the shipped model.")
    captures: Path = option(Path("captures"), "The folder that recorded takes are saved in.")
    max_connections: int = option(16, "Streams, and apart from them requests, at one time.", 1)
    hostname: tuple[str, ...] = option((), "Another name or address that clients use. Repeatable.")
    certificate: Path | None = option(None, "A PEM certificate; by default a self-signed one.")
    private_key: Path | None = option(None, "The certificate's PEM key.")

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            bool(self.certificate) == bool(self.private_key),
            "--certificate and --private_key go together.",
        )
