"""The original DeepLab's augmentation: scale, pad, crop and flip, done as one warp."""

import cv2
import numpy as np

from deeplab_egoarm.media import masks
from deeplab_egoarm.training.settings import TrainSettings

_PAD = (128, 128, 128)  # the original's 127.5, as uint8


def augment(
    random: np.random.Generator,
    image: np.ndarray,
    mask: np.ndarray,
    crop_size: tuple[int, int],
    settings: TrainSettings,
) -> tuple[np.ndarray, np.ndarray]:
    """Return a crop of `image` and `mask`. Padding lies below and to the right, and is ignored."""
    source, crop = np.array(mask.shape), np.array(crop_size)
    scaled = np.maximum((_resized(source, settings) * _scale(random, settings)).astype(int), 2)
    offset = random.integers(np.maximum(scaled - crop, 0) + 1)
    step = (source - 1) / (scaled - 1)  # corners align, as in the original's resizes
    matrix = np.array([[step[1], 0, step[1] * offset[1]], [0, step[0], step[0] * offset[0]]])
    rows, columns = np.minimum(scaled, crop)
    flip = random.random() < 0.5
    if flip:
        matrix[0] = -step[1], 0, step[1] * (offset[1] + columns - 1)
    margins = (0, crop[0] - rows, *((crop[1] - columns, 0) if flip else (0, crop[1] - columns)))

    def warp(layer: np.ndarray, method: int, fill: tuple[int, ...]) -> np.ndarray:
        flags = method | cv2.WARP_INVERSE_MAP
        window = cv2.warpAffine(layer, matrix, (columns, rows), None, flags, cv2.BORDER_REPLICATE)
        return cv2.copyMakeBorder(window, *margins, cv2.BORDER_CONSTANT, value=fill)

    return warp(image, cv2.INTER_LINEAR, _PAD), warp(mask, cv2.INTER_NEAREST, (masks.IGNORE,))


def _scale(random: np.random.Generator, settings: TrainSettings) -> float:
    low, high = settings.min_scale_factor, settings.max_scale_factor
    if not settings.scale_factor_step_size:
        return random.uniform(low, high)
    count = int((high - low) / settings.scale_factor_step_size + 1)
    return float(random.choice(np.linspace(low, high, count)))


def _resized(size: np.ndarray, settings: TrainSettings) -> np.ndarray:
    shorter, longer = settings.min_resize_value, settings.max_resize_value
    if not (shorter or longer):
        return size
    scale = min(shorter / size.min() if shorter else np.inf, (longer or np.inf) / size.max())
    size = np.floor(size * scale + 1e-6).astype(int)
    return size + (1 - size) % settings.resize_factor if settings.resize_factor else size
