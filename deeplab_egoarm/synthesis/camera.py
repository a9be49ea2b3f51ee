"""What a head camera does: framing, exposure, white balance, blur, noise and compression."""

import cv2
import numpy as np

from deeplab_egoarm.media import images
from deeplab_egoarm.synthesis import textures
from deeplab_egoarm.synthesis.textures import Random, log_uniform


def view(
    random: Random,
    source: tuple[int, ...],
    target: tuple[int, ...],
    zoom: float,
    centre: np.ndarray | None = None,
) -> np.ndarray:
    """Return the matrix of a random view that stretches part of one picture over another.

    `centre` (x, y, from 0 to 1) draws the view towards that point. A view that is wider than the
    picture keeps its bottom edge, where the arms come in.
    """
    aspect = log_uniform(random, 0.75, 1.33) ** 0.5
    extent = np.array([aspect, 1 / aspect]) / zoom
    wanted = random.uniform(0, 1, 2) if centre is None else centre + random.normal(0, 0.15, 2)
    middle = np.clip(wanted, np.minimum(extent / 2, 0.5), np.maximum(1 - extent / 2, 0.5))
    middle[1] = min(middle[1], 1 - extent[1] / 2)
    angle = np.radians(random.normal(0, 6 if zoom < 1.25 else 16))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    before, after = np.array(source[1::-1]), np.array(target[1::-1])
    linear = after[:, None] * turn * ([random.choice([-1, 1]), 1] / extent / before)
    return np.column_stack([linear, after / 2 - 0.5 - linear @ (middle * before - 0.5)])


def warp(image: np.ndarray, matrix: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Apply a `view`: bilinear for a picture, nearest for a mask."""
    method = cv2.INTER_LINEAR if image.ndim == 3 else cv2.INTER_NEAREST
    return cv2.warpAffine(image, matrix, shape[1::-1], flags=method, borderMode=cv2.BORDER_REFLECT)


def develop(random: Random, image: np.ndarray) -> np.ndarray:
    """Return `image` as another camera, in another light, might have recorded it."""
    scale = max(image.shape[:2]) / 256
    if random.random() < 0.4:
        light = textures.smooth_noise(random, (16, 16), 2, 2)
        image = textures.shade(image, np.exp(random.uniform(0.1, 0.35) * light))
    if random.random() < 0.6:
        saturation = 0 if random.random() < 0.02 else log_uniform(random, 0.55, 1.45)
        mixing = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
        crosstalk = random.normal(0, 0.04, (3, 3))
        image = cv2.transform(image, mixing + crosstalk - crosstalk.mean(axis=1, keepdims=True))
    mean = np.array(cv2.mean(image[::4, ::4])[:3]) + 8
    balance = (mean.mean() / mean) ** (random.uniform(0, 1) if random.random() < 0.4 else 0)
    warmth = random.normal(0, 0.09) * np.array([1, 0, -1]) + random.normal(0, 0.025, 3)
    if random.random() < 0.08:  # lamps that the camera did not correct for
        warmth = warmth - random.uniform(0, (0.1, 0.3, 0.9))
    exposure = np.exp(random.normal(0.04, 0.2)) * (120 / mean.mean()) ** random.uniform(0, 0.6)
    if random.random() < 0.1:
        exposure *= random.uniform(0.35, 0.7)
    image = textures.tint(
        image, balance * np.exp(warmth) * exposure, log_uniform(random, 0.75, 1.35)
    )
    if random.random() < 0.1:
        haze = random.uniform(0.05, 0.3)
        image = cv2.convertScaleAbs(image, alpha=1 - haze, beta=haze * random.uniform(60, 200))
    blur = random.random()
    if blur < 0.1:
        image = cv2.GaussianBlur(image, (0, 0), scale * random.uniform(0.5, 1.6))
    elif blur < 0.22:
        reach = max(1, round(scale * random.uniform(1, 4)))
        streak = np.zeros((2 * reach + 1,) * 2, np.float32)
        x = int(random.integers(2 * reach + 1))
        cv2.line(streak, (x, 0), (2 * reach - x, 2 * reach), (1,))
        image = cv2.filter2D(
            image, -1, (streak if random.random() < 0.4 else streak.T) / streak.sum()
        )
    if random.random() < 0.4:
        image = textures.add_grain(random, image, log_uniform(random, 1, 8))
    if random.random() < 0.15:
        image = images.read_image(images.encode(image, ".jpg", int(random.integers(35, 90))))
    return image
