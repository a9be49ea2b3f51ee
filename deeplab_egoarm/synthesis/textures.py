"""Random fields and fabrics, made once and then cut from at random."""

import functools

import cv2
import numpy as np

Random = np.random.Generator
_SIDE = 256


def log_uniform(random: Random, low: float, high: float) -> float:
    return float(low * (high / low) ** random.random())


def smooth_noise(random: Random, shape: tuple[int, int], rows: int, columns: int) -> np.ndarray:
    """Return a float32 field of about unit deviation, with rows × columns bumps."""
    grid = random.standard_normal((rows + 1, columns + 1), np.float32)
    return cv2.resize(grid, shape[::-1], interpolation=cv2.INTER_CUBIC)


def garment_colour(random: Random) -> np.ndarray:
    """Return an RGB colour as clothes have them: often black, grey, white or muted."""
    kind = random.random()
    value = random.uniform(12, 60) if kind < 0.3 else random.uniform(50, 240)
    saturation = random.uniform(0, 35) if random.random() < 0.4 else random.uniform(40, 230)
    hue = random.normal(110, 8) if random.random() < 0.3 else random.uniform(0, 180)
    pixel = np.array([[[hue % 180, saturation, value]]], np.uint8)
    return cv2.cvtColor(pixel, cv2.COLOR_HSV2RGB)[0, 0].astype(np.float32)


@functools.cache
def _fabric(seed: int) -> np.ndarray:
    random, shape = np.random.default_rng([seed, 1]), (_SIDE, _SIDE)
    rows, columns = np.indices(shape, np.float32) + 2 * smooth_noise(random, shape, 8, 8)
    period, duty, kind = log_uniform(random, 5, 36), random.uniform(0.2, 0.6), random.random()
    across, along = (rows / period % 1 < duty), (columns / period % 1 < duty)
    pattern: np.ndarray
    if kind < 0.66:
        pattern = np.zeros(shape)
    elif kind < 0.78:
        pattern = across if random.random() < 0.7 else along
    elif kind < 0.9:
        pattern = 0.5 * across + 0.5 * along
    else:
        cells = int(log_uniform(random, 12, 70))
        pattern = smooth_noise(random, shape, cells, cells) > random.uniform(0, 1)
    mix = cv2.GaussianBlur(pattern.astype(np.float32), (0, 0), 0.7)[..., None]
    cloth = garment_colour(random) * (1 - mix) + garment_colour(random) * mix
    creases = np.abs(smooth_noise(random, shape, *random.integers((8, 3), (26, 9))))
    light = 1 + random.uniform(0.1, 0.5) * (np.minimum(creases, 1) - 0.6)
    light += 0.1 * smooth_noise(random, shape, 5, 5)
    light += random.uniform(0, 0.08) * smooth_noise(random, shape, 150, 150)
    return np.clip(cloth * light[..., None], 0, 255).astype(np.uint8)


def fabric(random: Random, shape: tuple[int, ...], degrees: float = 0) -> np.ndarray:
    """Return creased cloth, plain or patterned, whose creases lie at about `degrees`."""
    scale = max(shape[:2]) / _SIDE * log_uniform(random, 0.7, 1.8)
    matrix = cv2.getRotationMatrix2D((_SIDE / 2, _SIDE / 2), degrees + random.normal(0, 20), scale)
    matrix[:, 2] += random.uniform(-_SIDE / 2, _SIDE / 2, 2)
    cloth = _fabric(int(random.integers(1500)))
    return cv2.warpAffine(cloth, matrix, shape[1::-1], borderMode=cv2.BORDER_REFLECT)


@functools.lru_cache(maxsize=4)
def _grain(height: int, width: int) -> np.ndarray:
    random = np.random.default_rng(0)
    shape = (height + 64, width + 64)
    grain = random.normal(0, 20, (*shape, 1)) + random.normal(0, 12, (*shape, 3))
    return np.clip(grain + 128, 0, 255).astype(np.uint8)


def add_grain(random: Random, image: np.ndarray, deviation: float) -> np.ndarray:
    """Return `image` with sensor noise of about `deviation` grey levels."""
    (height, width), (top, left) = image.shape[:2], random.integers(64, size=2)
    grain, weight = _grain(height, width)[top : top + height, left : left + width], deviation / 23
    return cv2.addWeighted(image, 1, grain, weight, -128 * weight)


def shade(image: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Multiply a picture by a field of gains from 0 to 2, which may be smaller than it."""
    gain = cv2.resize(np.clip(gain * 128, 0, 255).astype(np.uint8), image.shape[1::-1])
    return cv2.multiply(image, cv2.cvtColor(gain, cv2.COLOR_GRAY2RGB), scale=1 / 128)


def tint(image: np.ndarray, gain: np.ndarray, gamma: float = 1) -> np.ndarray:
    """Raise a picture to `gamma`, then multiply each channel by its gain."""
    curve = 255 * np.linspace(0, 1, 256, dtype=np.float32)[:, None] ** gamma * gain
    return cv2.LUT(image, np.clip(curve + 0.5, 0, 255).astype(np.uint8)[None])
