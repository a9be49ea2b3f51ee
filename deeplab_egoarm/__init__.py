"""See your own arms in VR: egocentric arm segmentation with DeepLabv3+."""

from typing import TYPE_CHECKING, Any

from deeplab_egoarm.errors import InputError

if TYPE_CHECKING:
    from deeplab_egoarm.runtime.segmenter import Segmenter

__version__ = "0.2.0"
__all__ = ["InputError", "Segmenter"]


def __getattr__(name: str) -> Any:
    """Import the runtime on first use, so that `egoarm --help` does not pay for it."""
    if name == "Segmenter":
        from deeplab_egoarm.runtime.segmenter import Segmenter

        return Segmenter
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
