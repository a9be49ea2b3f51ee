"""How large a picture may be, and how many cores there are to work on it."""

import os

from deeplab_egoarm.errors import InputError

MAX_PIXELS = 8192 * 8192


class TooLarge(InputError):
    """A picture has more pixels than the stated limit."""


def check_size(width: int, height: int, name: object, limit: int = MAX_PIXELS) -> None:
    if width * height > limit:
        raise TooLarge(
            f"{name} is {width}×{height}, over the limit of {limit:,} pixels. Shrink it."
        )


def core_count() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
