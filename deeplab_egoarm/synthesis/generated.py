"""Drawn arms and rooms, for the demo and the tests: footage that needs no camera and no dataset."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from deeplab_egoarm.media import images, video_writer
from deeplab_egoarm.synthesis import textures, wardrobe
from deeplab_egoarm.synthesis.textures import Random

# Each finger: where it leaves the palm (across, along), its angle in degrees, and its length.
_FINGERS = [
    (-0.85, 0.5, -50, 1.5),
    (-0.62, 1.7, -11, 1.7),
    (-0.15, 1.85, -2, 1.9),
    (0.32, 1.78, 7, 1.75),
    (0.72, 1.5, 19, 1.35),
]


@dataclasses.dataclass(frozen=True)
class Person:
    """Someone's arms, and how they move."""

    skin: np.ndarray
    sleeve: np.ndarray
    long_sleeves: bool
    wrist_radius: float  # as a share of the frame
    rhythm: np.ndarray  # the frequency and phase of each of two arms' five motions

    @classmethod
    def draw(cls, random: Random) -> "Person":
        sleeve = textures.garment_colour(random)
        sleeve[1] = min(sleeve[1], sleeve[[0, 2]].mean())  # nobody wears green on a green screen
        rhythm = random.uniform((0.6, 0), (2.2, 7), (2, 5, 2))
        return cls(
            wardrobe.skin_tone(random),
            sleeve,
            random.random() < 0.5,
            random.uniform(0.045, 0.06),
            rhythm,
        )

    def arms(self, seconds: float, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the colour and alpha of both arms at a moment."""
        colour, alpha = np.zeros((height, width, 3), np.uint8), np.zeros((height, width), np.uint8)
        colour[:], radius = np.clip(self.skin, 0, 255), self.wrist_radius * min(height, width)

        def limb(
            start: complex, end: complex, radii: tuple[float, float], paint: np.ndarray
        ) -> None:
            ring = np.exp(2j * np.pi * np.arange(20) / 20) * radius
            points = np.r_[start + radii[0] * ring, end + radii[1] * ring]
            hull = cv2.convexHull((16 * np.c_[points.real, points.imag]).astype(np.int32))
            cv2.fillConvexPoly(alpha, hull, 255, cv2.LINE_AA, 4)
            cv2.fillConvexPoly(colour, hull, np.clip(paint, 0, 255).tolist(), cv2.LINE_AA, 4)

        for side, rhythm in zip((-1, 1), self.rhythm, strict=True):
            x, y, lean, bend, curl = np.sin(rhythm[:, 0] * seconds + rhythm[:, 1])
            wrist = complex(width * (0.5 + side * 0.2 + 0.13 * x), height * (0.6 + 0.17 * y))
            forward = -1j * np.exp(1j * (0.3 * lean - 0.35 * side))
            elbow, hand = wrist - forward * 16 * radius, forward * np.exp(0.35j * bend) * radius
            limb(elbow, wrist, (1.9, 0.85), self.skin)
            limb(wrist + 0.6 * hand, wrist + 1.3 * hand, (1, 1.05), self.skin)
            for across, along, degrees, length in _FINGERS:
                root = wrist + hand * complex(along, side * across)
                direction = hand * np.exp(1j * side * np.radians(degrees) * (1 + 0.3 * curl))
                limb(root, root + direction * length * (0.85 + 0.2 * curl), (0.29, 0.21), self.skin)
            if self.long_sleeves:
                limb(elbow, wrist - 1.9 * radius * forward, (2.3, 1.15), self.sleeve)
        bulge = cv2.GaussianBlur(cv2.resize(alpha, (160, 160)).astype(np.float32) / 255, (0, 0), 3)
        return textures.shade(colour, 0.62 + 0.45 * np.roll(bulge, (-1, -1), (0, 1))), alpha


def green_screen(random: Random, height: int, width: int) -> np.ndarray:
    """Return an unevenly lit green screen."""
    screen = np.full((height, width, 3), random.uniform((25, 140, 45), (60, 200, 85)), np.uint8)
    return textures.shade(screen, np.exp(0.12 * textures.smooth_noise(random, (16, 16), 1, 1)))


def room(random: Random, height: int, width: int) -> np.ndarray:
    """Return a wall and a table, cluttered with things of which half have the colour of skin."""
    image, size = np.empty((height, width, 3), np.uint8), np.array([width, height])
    image[:] = random.uniform(90, 220) + random.uniform(-30, 30, 3)
    image[int(height * random.uniform(0.3, 0.7)) :] = np.clip(
        wardrobe.skin_tone(random) * (1, 1, 0.7), 0, 255
    )
    for _ in range(random.integers(10, 20)):
        paint = (
            wardrobe.skin_tone(random) if random.random() < 0.5 else textures.garment_colour(random)
        )
        box = (
            (random.random(2) * size).tolist(),
            (random.uniform(0.05, 0.25, 2) * size).tolist(),
            random.uniform(0, 180),
        )
        if random.random() < 0.5:
            cv2.ellipse(image, box, paint.tolist(), -1, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(
                image, cv2.boxPoints(box).astype(np.int32), paint.tolist(), cv2.LINE_AA
            )
    return textures.shade(image, np.exp(0.1 * textures.smooth_noise(random, (16, 16), 3, 3)))


def footage(
    random: Random, person: Person, scene: np.ndarray, count: int, rate: float = 30
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield `count` noisy frames of a person's arms before `scene`, each with its alpha."""
    for index in range(count):
        colour, alpha = person.arms(index / rate, *scene.shape[:2])
        yield textures.add_grain(random, images.blend(colour, alpha, scene), 2), alpha


def film(
    path: Path, random: Random, person: Person, scene: np.ndarray, count: int, rate: float = 30
) -> None:
    """Write `footage` as a video. A `rate` below 30 speeds the motion up."""
    with video_writer.writing(path) as writer:
        for frame, _ in footage(random, person, scene, count, rate):
            writer.write(frame)


def example_frame(height: int, width: int, seed: int = 0) -> np.ndarray:
    """Return one frame of arms in a room."""
    random = np.random.default_rng(seed)
    return next(footage(random, Person.draw(random), room(random, height, width), 1))[0]


def virtual_scene(height: int, width: int) -> np.ndarray:
    """Return a dusk sky over a glowing grid."""
    rows, horizon = np.linspace(0, 1, height), height // 2
    stops = np.array([(20, 15, 70), (230, 90, 130), (25, 10, 50), (10, 5, 30)])
    column = np.stack([np.interp(rows, (0, 0.499, 0.5, 1), channel) for channel in stops.T], -1)
    scene = np.repeat(column[:, None], width, axis=1).astype(np.uint8)
    for step in range(-12, 13):
        far, near, y = (
            width * (24 + 2 * step) // 48,
            width * (2 + step) // 4,
            horizon + horizon // (step + 13),
        )
        cv2.line(scene, (far, horizon), (near, height), (60, 200, 230), 1, cv2.LINE_AA)
        cv2.line(scene, (0, y), (width, y), (60, 200, 230), 1, cv2.LINE_AA)
    return scene
