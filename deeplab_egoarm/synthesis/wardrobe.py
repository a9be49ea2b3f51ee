"""Changes to how an arm looks: skin tone, sleeves, gloves and watches."""

import dataclasses

import cv2
import numpy as np

from deeplab_egoarm.media import images
from deeplab_egoarm.synthesis import textures
from deeplab_egoarm.synthesis.arms import Arm
from deeplab_egoarm.synthesis.textures import Random

# Skin in neutral light, from darkest to lightest.
_SKIN = np.array(
    [(46, 33, 28), (78, 53, 42), (118, 80, 60), (160, 113, 86), (196, 148, 122), (238, 204, 186)]
)


def skin_tone(random: Random) -> np.ndarray:
    """Return an RGB skin colour, evenly over the range of human tones."""
    position = random.uniform(0, len(_SKIN) - 1)
    tone = np.array([np.interp(position, range(len(_SKIN)), channel) for channel in _SKIN.T])
    # Cameras and lamps often leave skin far greyer than it is.
    tone = tone.mean() + random.uniform(0.35, 1.2) * (tone - tone.mean())
    return tone * np.exp(random.normal(0, 0.045, 3))


def scene_light(random: Random, scene: np.ndarray) -> np.ndarray:
    """Guess the light in a scene, as a gain for each channel, from part of its mean colour."""
    mean = np.array(cv2.mean(scene[::4, ::4])[:3]) + 8
    level = (mean.mean() / 125) ** random.uniform(0.2, 0.7) * np.exp(random.normal(0.1, 0.15))
    # A warm scene is mostly lit so; a blue or green one mostly holds things of that colour.
    cast = random.uniform(0.3, 0.9) if mean.argmax() == 0 else random.uniform(0.1, 0.5)
    return level * (mean / mean.mean()) ** cast


def with_skin(random: Random, arm: Arm, target: np.ndarray) -> Arm:
    """Recolour an arm so that its hand has the `target` colour. Dark skin keeps its highlights."""
    current = arm.hand_colour()
    gamma = random.uniform(0.8, 1.6 if target.sum() < 0.7 * current.sum() else 1.2)
    gain = np.minimum(target / (255 * (current / 255) ** gamma), 5)
    return dataclasses.replace(arm, colour=textures.tint(arm.colour, gain, gamma))


def dressed(random: Random, arm: Arm, light: np.ndarray, sleeve: float) -> Arm:
    """Add, each by chance, a sleeve (with probability `sleeve`), a glove and a watch."""
    has_glove, has_watch, has_sleeve = random.random(3) < (0.05, 0.12, sleeve)
    if not (has_glove or has_watch or has_sleeve):
        return arm
    colour, alpha, along = arm.colour, arm.alpha, arm.distance_from_tip()
    wrist = random.uniform(3.2, 4.8)
    if has_glove:
        grey = cv2.cvtColor(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        gain = textures.garment_colour(random) * light / arm.hand_colour().mean()
        colour = images.blend(textures.tint(grey, gain), _ramp(wrist - along, arm), colour)
    if has_watch:
        strap = np.empty_like(colour)
        strap[:] = np.minimum(textures.garment_colour(random) * light, 255)
        band = _ramp(random.uniform(0.12, 0.4) - np.abs(along - wrist), arm)
        colour = images.blend(strap, band, colour)
    if has_sleeve:
        cuff = wrist + (0 if random.random() < 0.6 else random.uniform(0, 4))
        cloth, cover = _sleeve(random, arm, along - cuff, light)
        colour = images.blend(cloth, np.maximum(cover, cv2.copyTo(~alpha, cover)), colour)
        alpha = np.maximum(alpha, cover)
    return dataclasses.replace(arm, colour=colour, alpha=alpha)


def _ramp(radii: np.ndarray, arm: Arm) -> np.ndarray:
    """An alpha that rises over two pixels where `radii` turns positive."""
    return np.clip(radii * np.float32(128 * arm.radius) + 128, 0, 255).astype(np.uint8)


def _sleeve(
    random: Random, arm: Arm, past_cuff: np.ndarray, light: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a sleeve's colours and alpha: looser than the arm, creased, and shaded as a tube."""
    outside = np.minimum(cv2.distanceTransform((~arm.alpha) >> 7, cv2.DIST_L2, 3), 1e4)
    bumps = textures.smooth_noise(random, arm.alpha.shape, 12, 12)
    slack = random.uniform(0.08, 0.55) * np.clip(0.5 + 0.4 * past_cuff, 0, 1.2) * (1 + 0.3 * bumps)
    cover = _ramp(
        np.minimum(slack - outside / np.float32(arm.radius), past_cuff + 0.1 * bumps), arm
    )
    degrees = float(np.degrees(np.arctan2(*arm.axis)))
    cloth = textures.tint(textures.fabric(random, arm.alpha.shape, degrees), light)
    return rounded(random, cloth, cover, arm.radius), cover


def rounded(random: Random, colour: np.ndarray, alpha: np.ndarray, radius: float) -> np.ndarray:
    """Shade flat `colour` as a tube of `radius` whose outline is `alpha`."""
    small = cv2.resize(alpha, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    bulge = cv2.GaussianBlur(small.astype(np.float32), (0, 0), radius / 7 + 0.3) / 255
    bulge = np.roll(bulge, random.integers(-1, 2, 2), (0, 1))
    return textures.shade(colour, 1 + random.uniform(0.3, 1.1) * (bulge - 0.75))
