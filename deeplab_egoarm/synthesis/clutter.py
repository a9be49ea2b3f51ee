"""Things in a scene that are not arms, though they may look like one."""

from collections.abc import Callable

import cv2
import numpy as np

from deeplab_egoarm.media import masks
from deeplab_egoarm.synthesis import arms, textures, wardrobe
from deeplab_egoarm.synthesis.canvas import Canvas
from deeplab_egoarm.synthesis.textures import Random, log_uniform

Scenery = Callable[[Random, float], np.ndarray]  # a background, zoomed by up to the given factor


def add_shadow(random: Random, canvas: Canvas, arm: arms.Arm) -> None:
    small = cv2.resize(arm.alpha, (48, 48)).astype(np.float32) / 255
    offset = np.column_stack([np.eye(2), random.normal(0, 2.5, 2)])
    shadow = cv2.warpAffine(small, offset, (48, 48), borderMode=cv2.BORDER_REPLICATE)
    shadow = cv2.GaussianBlur(shadow, (0, 0), random.uniform(0.5, 2.5))
    canvas.image = textures.shade(canvas.image, 1 - random.uniform(0.15, 0.6) * shadow)


def add_object(
    random: Random,
    canvas: Canvas,
    scenery: Scenery,
    centre: tuple[float, float] | np.ndarray,
    size: float,
    slenderness: float = 1,
) -> None:
    """Paste a shape of cloth or scenery, so that a pasted edge does not give an arm away."""
    corners = int(random.choice([4, 4, 5, 8, 24]))
    angles = (np.arange(corners) + random.uniform(0, 0.4, corners)) * 2 * np.pi / corners
    outline = np.exp(1j * angles) * (1 + 0.2 * np.sin(3 * angles + random.uniform(0, 7)))
    outline = (outline.real + 1j * outline.imag * random.uniform(0.45, 1) * slenderness) * size
    outline = outline * np.exp(1j * random.normal(0, 0.3 if size > 0.5 else 3))
    alpha = _polygon(canvas, outline + complex(*centre))
    cloth = random.random() < 0.35
    colour = textures.fabric(random, canvas.mask.shape) if cloth else scenery(random, 4)
    canvas.paste(colour, alpha, masks.BACKGROUND)


def add_false_sleeve(random: Random, canvas: Canvas, scenery: Scenery) -> None:
    """Paste a floor, a shadow or a cloth that runs in from the edge, but ends in no hand."""
    start = random.choice([0, 1]) + 1j * random.uniform(0.15, 1.1)
    along = (0.5 + 0.4j - start) * random.uniform(0.5, 1.2) * np.exp(1j * random.normal(0, 0.3))
    across = 1j * along / abs(along) * log_uniform(random, 0.05, 0.22)
    steps = np.linspace(-0.4, 1, 5)
    spine = start + along * steps + across * random.normal(0, 0.8) * steps**2
    widths = across * np.linspace(1, random.uniform(0.15, 0.9), 5)
    alpha = _polygon(canvas, np.r_[spine + widths, (spine - widths)[::-1]])
    kind = random.random()
    if kind < 0.35:
        colour = textures.tint(canvas.image, np.full(3, random.uniform(0.2, 0.7)))
    elif kind < 0.7:
        light = wardrobe.scene_light(random, canvas.image)
        colour = textures.tint(textures.fabric(random, canvas.mask.shape), light)
    else:
        colour = textures.tint(scenery(random, 6), np.full(3, random.uniform(0.2, 1)))
    canvas.paste(colour, alpha, masks.BACKGROUND)


def _polygon(canvas: Canvas, outline: np.ndarray) -> np.ndarray:
    """Return the alpha inside complex points, x + iy, that run from 0 to 1 across the frame."""
    points = np.column_stack([outline.real, outline.imag]) * canvas.mask.shape[::-1]
    alpha = np.zeros(canvas.mask.shape, np.uint8)
    return cv2.fillPoly(alpha, [points.astype(np.int32)], (255,), cv2.LINE_AA)
