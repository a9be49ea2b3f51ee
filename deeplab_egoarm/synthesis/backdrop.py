"""Finding a backdrop: its colour at every point, and how far each pixel is from it."""

import dataclasses
import functools
from collections.abc import Sequence

import cv2
import numpy as np

_SIDE = 32  # the backdrop is smooth, so a thumbnail is enough to fit it
_MIN_SHARE = 0.2  # of the frame that must be backdrop
_MAX_ROUGHNESS = 0.1  # the brightness's typical departure from the smooth fit
_DIMMEST = 0.25  # of its typical brightness; the fit must not creep into black cloth
_SEED_TOLERANCE = 0.1  # in chromaticity, as the sine of an angle between colours


@dataclasses.dataclass(frozen=True)
class Backdrop:
    """A backdrop as it would look with nothing in front of it."""

    field: np.ndarray  # a small float32 RGB picture
    colour: np.ndarray  # its typical RGB
    tolerance: float  # grey levels that it strays from its own hue

    @functools.cached_property
    def is_screen(self) -> bool:
        """Whether it is yellow, green or blue, unlike skin, wood and white walls."""
        hue, saturation, _ = cv2.cvtColor(self.colour[None, None] / 255, cv2.COLOR_RGB2HSV)[0, 0]
        return bool(is_screen_colour(hue, saturation))

    def compare(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each pixel's distance from the backdrop (1 is the edge of doubt), and its
        brightness over the backdrop's.

        A shadow keeps the backdrop's hue, so the distance is to the line from black through the
        backdrop's colour. Black cloth lies near that line too: it is told from a shadow by being
        dark and having lost the backdrop's tint.
        """
        pixels = [plane.astype(np.float32) for plane in cv2.split(image)]
        *line, level = self._line_and_level(image.shape[1::-1])
        along = _dot(pixels, line)
        off_line = cv2.sqrt(cv2.max(_dot(pixels, pixels) - along * along, 0))
        saturation = float(np.ptp(self.colour) / (self.colour.max() + 1e-3))
        distance = off_line / (self.tolerance + (0.03 + 0.13 * saturation) * along)
        brightness = along / level
        darkness = 2.5 - 3.5 * brightness
        if self.is_screen:
            tint = self.colour - self.colour.mean()
            tint *= np.linalg.norm(self.colour) / (tint @ tint)
            kept = cv2.blur(_dot(pixels, tint), (3, 3)) / (along + 0.5)
            darkness = cv2.min(darkness, cv2.max(2.1 - 3 * kept, 2 - 8 * brightness))
        return cv2.max(distance, cv2.max(darkness, 0.3 * brightness)), brightness

    def _line_and_level(self, size: tuple[int, ...]) -> list[np.ndarray]:
        """Return the three planes of the backdrop's unit colour, and its brightness."""
        level = np.linalg.norm(self.field, axis=2) + 1e-3
        return [cv2.resize(p, size) for p in (*cv2.split(self.field / level[..., None]), level)]


def is_screen_colour(hue: np.ndarray, saturation: np.ndarray) -> np.ndarray:
    return (hue >= 45) & (hue <= 255) & (saturation >= 0.12)


def _dot(first: Sequence[np.ndarray], second: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    total = first[0] * second[0]
    for channel in (1, 2):
        total += first[channel] * second[channel]
    return total


_y, _x = (axis.ravel() for axis in np.mgrid[-1 : 1 : _SIDE * 1j, -1 : 1 : _SIDE * 1j])
_BASIS = np.stack([_x**i * _y**j for i in range(4) for j in range(4 - i)], 1).astype(np.float32)
_RIDGE = np.diag([1e-4] + [0.3] * (_BASIS.shape[1] - 1)).astype(np.float32)
_RIM = np.flatnonzero(np.maximum(np.abs(_x), np.abs(_y)) > 0.9)


def _unit(colours: np.ndarray) -> np.ndarray:
    return colours / (np.sqrt(np.einsum("...i,...i", colours, colours))[..., None] + 1e-3)


def find(image: np.ndarray, screens_only: bool = True) -> Backdrop | None:
    """Return the even backdrop of a picture, or None if it has none."""
    small = cv2.resize(cv2.resize(image, (2 * _SIDE,) * 2), (_SIDE, _SIDE))
    pixels = small.reshape(-1, 3).astype(np.float32) + 0.5
    hues = _unit(pixels)
    hsv = cv2.cvtColor(pixels[None] / 255, cv2.COLOR_RGB2HSV)[0]
    seeds = _RIM[is_screen_colour(hsv[_RIM, 0], hsv[_RIM, 1])] if screens_only else _RIM
    if len(seeds) < 0.15 * len(_RIM):
        return None
    # The hue that most of the rim shares, then grown inwards as the fit follows the light.
    near = 1 - _SEED_TOLERANCE**2 / 2
    candidates = hues[seeds[:: max(1, len(seeds) // 40)]]
    inside = hues @ candidates[(hues[seeds] @ candidates.T > near).sum(axis=0).argmax()] > near
    inside &= hsv[:, 2] > _DIMMEST * np.median(hsv[inside, 2])
    for _ in range(4):
        if inside.mean() < _MIN_SHARE / 4:
            return None
        basis = _BASIS[inside]
        known = np.log(pixels[inside] + 4)  # light falls off by factors
        fit = _BASIS @ np.linalg.solve(basis.T @ basis + _RIDGE, basis.T @ known)
        field = np.exp(np.clip(fit, known.min(axis=0), known.max(axis=0))) - 4
        line = _unit(field)
        along = np.einsum("ij,ij->i", pixels, line)
        off_line = np.sqrt(np.maximum(np.einsum("ij,ij->i", pixels, pixels) - along**2, 0))
        brightness = along / np.einsum("ij,ij->i", field, line)
        inside = (off_line < 0.09 * along) & (brightness > 0.55) & (brightness < 1.5)
        inside &= along > _DIMMEST * np.median(along)
    if inside.mean() < _MIN_SHARE or np.median(np.abs(brightness[inside] - 1)) > _MAX_ROUGHNESS:
        return None
    backdrop = Backdrop(
        field.reshape(_SIDE, _SIDE, 3),
        np.median(pixels[inside], axis=0),
        2.5 + 1.5 * float(np.median(off_line[inside])),
    )
    return backdrop if backdrop.is_screen or not screens_only else None
