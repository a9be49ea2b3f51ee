"""Other people, who are background. What sets their arms apart is that they lead to a body."""

from collections.abc import Callable

import cv2
import numpy as np

from deeplab_egoarm.media import masks
from deeplab_egoarm.synthesis import arms, textures, wardrobe
from deeplab_egoarm.synthesis.canvas import Canvas
from deeplab_egoarm.synthesis.textures import Random, log_uniform


def add_photographed(
    random: Random, canvas: Canvas, person: tuple[np.ndarray, np.ndarray], light: np.ndarray
) -> None:
    """Paste a cut-out person, behind a table or standing near."""
    size = np.array(canvas.mask.shape[::-1])
    left, top, width, height = cv2.boundingRect(person[1])
    scale = min(3.5, size[1] * random.uniform(0.6, 1.5) / max(width, height, 1))
    foot = size * [random.uniform(0.2, 0.8), random.uniform(0.5, 1.1)]
    linear = np.diag([random.choice([-1, 1]) * random.uniform(0.6, 1), 1]) * scale
    matrix = np.column_stack([linear, foot - linear @ [left + width / 2, top + height]])
    colour, alpha = (cv2.warpAffine(layer, matrix, size.tolist()) for layer in person)
    canvas.paste(textures.tint(colour, light), alpha, masks.BACKGROUND)


def add_opposite(
    random: Random, canvas: Canvas, draw_arm: Callable[[], arms.Arm], light: np.ndarray
) -> None:
    """Paste someone who sits across a table: a drawn body with real forearms and hands."""
    shape, tone = canvas.mask.shape, wardrobe.skin_tone(random) * light
    half = min(shape) * log_uniform(random, 0.11, 0.26)  # of the chest's width
    waist = np.array(shape[::-1]) * [random.uniform(0.25, 0.75), random.uniform(0.3, 0.78)]
    neck = waist + half * np.array([random.normal(0, 0.3), -random.uniform(1.8, 2.8)])
    shirt, skin, forearms = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8), []
    down = np.array([0, half])
    _draw_limb(shirt, neck + 0.9 * down, waist, half)
    shirt[max(0, int(waist[1])) :] = 0
    _draw_limb(skin, neck - 0.9 * down, neck - 0.3 * down, 0.45 * half)
    sleeve = random.choice([0.5, 1])  # the share of the upper arm that the shirt covers
    for side in (-1, 1):
        shoulder = neck + half * np.array([0.8 * side, 0.5])
        elbow = waist + half * np.array([side * random.uniform(0.9, 1.6), random.normal(-0.3, 0.3)])
        _draw_limb(skin, shoulder, elbow, 0.27 * half)
        _draw_limb(shirt, shoulder, shoulder + sleeve * (elbow - shoulder), 0.33 * half)
        degrees, radius = -side * random.uniform(40, 185), half * random.uniform(0.26, 0.48)
        arm = arms.attach(random, draw_arm(), shape, degrees, radius, elbow)
        forearms.append(wardrobe.with_skin(random, arm, tone))
    cloth = textures.fabric(random, shape)
    flesh = textures.tint(np.full_like(cloth, 128), tone / 128)
    canvas.paste(wardrobe.rounded(random, flesh, skin, 0.3 * half), skin, masks.BACKGROUND)
    cloth = wardrobe.rounded(random, textures.tint(cloth, light), shirt, 0.5 * half)
    canvas.paste(cloth, shirt, masks.BACKGROUND)
    for arm in forearms:
        canvas.paste(arm.colour, arm.alpha, masks.BACKGROUND)


def _draw_limb(alpha: np.ndarray, start: np.ndarray, end: np.ndarray, radius: float) -> None:
    ends = [point.astype(int).tolist() for point in (start, end)]
    cv2.line(alpha, ends[0], ends[1], (255,), max(1, int(2 * radius)), cv2.LINE_AA)
