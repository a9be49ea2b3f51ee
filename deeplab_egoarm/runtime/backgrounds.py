"""What `segment` puts behind the arms."""

import functools
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageColor

from deeplab_egoarm.errors import InputError
from deeplab_egoarm.media import files, images, video
from deeplab_egoarm.runtime.settings import SegmentSettings

TRANSPARENT = "transparent"
Scene = Callable[[int, int, Fraction], np.ndarray]  # height, width, seconds → RGB


def opener(background: str, settings: SegmentSettings) -> Callable[[], Scene]:
    """Check the background now, and return a function that starts it from its beginning."""

    def fit(picture: np.ndarray, height: int, width: int) -> np.ndarray:
        if not settings.panorama:
            return images.cover(picture, height, width)
        look = settings.yaw, settings.pitch, settings.field_of_view
        places = _panorama_map(picture.shape[:2], height, width, *look)
        return cv2.remap(picture, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    path = Path(background).expanduser()
    if path.exists() and files.is_video(path):
        next(video.looped(path))
        return lambda: _playing(path, fit)
    if path.exists():
        picture = images.read_image(path)
    else:
        try:
            picture = np.array([[ImageColor.getcolor(background, "RGB")]], np.uint8)
        except ValueError:
            raise InputError(
                f"--background: {background} is not a file or a colour. Check the path, or give "
                "a colour such as navy or #203040, or transparent."
            ) from None
    fitted = functools.lru_cache(maxsize=4)(functools.partial(fit, picture))
    return lambda: lambda height, width, seconds: fitted(height, width)


def _playing(path: Path, fit: Callable[[np.ndarray, int, int], np.ndarray]) -> Scene:
    frames = video.looped(path)
    end, picture = next(frames)

    def scene(height: int, width: int, seconds: Fraction) -> np.ndarray:
        nonlocal end, picture
        while end <= seconds:
            end, picture = next(frames)
        return fit(picture, height, width)

    return scene


@functools.lru_cache(maxsize=4)
def _panorama_map(
    source: tuple[int, int], height: int, width: int, yaw: float, pitch: float, field: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the x and y in an equirectangular picture of each pixel of a pinhole view."""
    step = 2 * np.tan(np.radians(field) / 2) / width
    down, right = (
        np.indices((height, width)) - np.array([[[height - 1]], [[width - 1]]]) / 2
    ) * step
    cos, sin = np.cos(np.radians(pitch)), np.sin(np.radians(pitch))
    up, forward = sin - down * cos, cos + down * sin
    longitude = np.arctan2(right, forward) + np.radians(yaw)
    latitude = np.arctan2(up, np.hypot(right, forward))
    x = (longitude / (2 * np.pi) + 0.5) % 1 * source[1] - 0.5
    y = np.clip((0.5 - latitude / np.pi) * source[0] - 0.5, 0, source[0] - 1)
    return x.astype(np.float32), y.astype(np.float32)
