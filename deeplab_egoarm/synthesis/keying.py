"""Chroma keying of one frame: a soft alpha, and colours with the backdrop taken out."""

import dataclasses

import cv2
import numpy as np

from deeplab_egoarm.media import images
from deeplab_egoarm.synthesis import backdrop as backdrops

_WORKING_SIDE = 360  # regions are found at this size; only their edges are worked at full size
_SPECK = 0.0008  # of the frame: smaller islands and holes are noise
_MIN_ARM, _MAX_ARM = 0.002, 0.85  # shares of the frame
_MAX_PIECES = 6
_MAX_DOUBT = 0.08  # of the backdrop
_MAX_RIM = 0.45  # of the frame's edge that may be something else than backdrop
_SQUARE = np.ones((7, 7), np.uint8)
_DEEP_SHADE = 0.4  # of the backdrop's brightness
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))


@dataclasses.dataclass(frozen=True)
class Keyed:
    """A keyed frame. `fault` says why it should be set aside, and is empty if it is good."""

    alpha: np.ndarray
    colour: np.ndarray
    fault: str


NO_BACKDROP = "no even green, blue or yellow backdrop"


def find_backdrop(image: np.ndarray, screens_only: bool) -> backdrops.Backdrop | None:
    return backdrops.find(images.shrink(image, _WORKING_SIDE), screens_only)


def key_auto(
    image: np.ndarray, screens_only: bool = True, recent: backdrops.Backdrop | None = None
) -> Keyed:
    """Key a frame against the backdrop found in it, or a `recent` frame's if that still fits."""
    small = images.shrink(image, _WORKING_SIDE)
    if recent and not (keyed := _key_against(image, small, recent)).fault:
        return keyed
    return _key_against(image, small, backdrops.find(small, screens_only))


def _key_against(
    image: np.ndarray, small: np.ndarray, backdrop: backdrops.Backdrop | None
) -> Keyed:
    refused = Keyed(np.zeros(image.shape[:2], np.uint8), image, NO_BACKDROP)
    if backdrop is None:
        return refused
    distance, brightness = backdrop.compare(cv2.GaussianBlur(small, (3, 3), 0.6))
    region = cv2.morphologyEx((distance > 1).view(np.uint8), cv2.MORPH_OPEN, _CROSS) | (
        distance > 2
    )
    # In deep shade hue is mostly noise, so shade that the arm nearly encloses goes with the arm.
    shade = (brightness < _DEEP_SHADE).view(np.uint8)
    region |= shade & cv2.morphologyEx(region, cv2.MORPH_CLOSE, _DISC)
    region, pieces = _tidy(region, distance > 1.5, brightness > 1.5 * _DEEP_SHADE)
    # Against a screen, unlike a sky or a wall, nearly every pixel is clearly in or out.
    behind = cv2.erode(1 - region, _SQUARE)
    if cv2.mean((distance > 0.6).view(np.uint8), behind)[0] > _MAX_DOUBT:
        return refused
    alpha, colour = _soften(image, small, region, region & shade, backdrop)
    return Keyed(alpha, colour, _fault(region, pieces))


def key_hsv(image: np.ndarray, low_hue: float, high_hue: float, saturation: float) -> Keyed:
    """Key as the paper does (§3.2). Its Equation 1 is misprinted: the backdrop is h1 ≤ H ≤ h2."""
    hsv = cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
    screen = cv2.inRange(hsv, (360 * low_hue, saturation, 0), (360 * high_hue, 1, 1))
    region, square = ~screen >> 7, np.ones((3, 3), np.uint8)
    for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE):
        region = cv2.morphologyEx(region, operation, square)
    region, pieces = _tidy(region, region.view(bool), ~region.view(bool))
    fault = _fault(region, pieces) if screen.mean() > 25 else "no green backdrop"
    return Keyed(region * 255, image, fault)


def _tidy(region: np.ndarray, certain: np.ndarray, lit: np.ndarray) -> tuple[np.ndarray, int]:
    """Return `region` cleaned, and its number of pieces.

    Pieces that are tiny or hardly `certain` go. Holes that are tiny or hardly `lit` are filled.
    """

    def share(outline: np.ndarray, of: np.ndarray) -> float:
        x, y, width, height = cv2.boundingRect(outline)
        inside = cv2.drawContours(
            np.zeros((height, width), np.uint8), [outline], 0, 1, -1, offset=(-x, -y)
        )
        return float(cv2.mean(of[y : y + height, x : x + width].view(np.uint8), inside)[0])

    speck, pieces = _SPECK * region.size, 0
    outlines, nesting = cv2.findContours(region, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    tidy = np.zeros_like(region)
    holes: dict[int, list[np.ndarray]] = {}
    for outline, (*_, parent) in zip(outlines, nesting[0] if outlines else (), strict=True):
        if parent >= 0 and cv2.contourArea(outline) > speck / 2 and share(outline, lit) > 0.35:
            holes.setdefault(parent, []).append(outline)
    smallest = max(speck, 0.015 * max(map(cv2.contourArea, outlines), default=0))
    for index, outline in enumerate(outlines):
        if (
            nesting[0, index, 3] < 0
            and cv2.contourArea(outline) > smallest
            and share(outline, certain) > 0.1
        ):
            cv2.drawContours(tidy, [outline, *holes.get(index, [])], -1, 1, -1)
            pieces += 1
    return tidy, pieces


def _fault(region: np.ndarray, pieces: int) -> str:
    share = cv2.countNonZero(region) / region.size
    if share < _MIN_ARM:
        return "nothing in front of the backdrop"
    if share > _MAX_ARM:
        return "the backdrop is nearly all hidden"
    if pieces > _MAX_PIECES:
        return f"{pieces} separate pieces: clutter, or an uneven backdrop"
    rim = np.concatenate([region[0], region[-1], region[:, 0], region[:, -1]])
    return "the backdrop does not fill the frame" if rim.mean() > _MAX_RIM else ""


def _soften(
    image: np.ndarray,
    small: np.ndarray,
    region: np.ndarray,
    solid: np.ndarray,
    backdrop: backdrops.Backdrop,
) -> tuple[np.ndarray, np.ndarray]:
    """Estimate the alpha along the region's edge at full size, and unmix the colours there."""
    height, width = image.shape[:2]
    core = cv2.erode(region, np.ones((5, 5), np.uint8)) | solid
    reach = cv2.dilate(region, np.ones((3, 3), np.uint8))
    zones = cv2.resize(core + reach, (width, height))
    alpha, edge = cv2.compare(zones, 2, cv2.CMP_EQ), np.flatnonzero(zones == 1)
    if not len(edge):
        return alpha, image
    rows, columns = np.divmod(edge.astype(np.int32), width)
    half = (small.shape[1] + 1) // 2, (small.shape[0] + 1) // 2
    places = rows * half[1] // height * half[0] + columns * half[0] // width
    inner = cv2.erode(region, np.ones((3, 3), np.uint8))
    rgba = cv2.cvtColor(small, cv2.COLOR_RGB2RGBA)
    front, _ = _local_mean(rgba, inner, half, places)
    back, known = _local_mean(rgba, 1 - reach, half, places)
    unknown = np.flatnonzero(~known)
    back[:, unknown] = _planes(cv2.resize(backdrop.field, half), places[unknown])
    pixels = _planes(image, edge)
    # In dim footage both arm and backdrop fade towards black at an edge. Brightness then says less
    # than hue, and less of the arm's colour counts as solid.
    shading, full = (
        np.interp(backdrop.colour.max(), (55, 110), ends) for ends in ((0.93, 0.6), (0.4, 0.85))
    )
    step = front - back
    contrast = step - np.float32(shading) * _dot(step, back) / (_dot(back, back) + 1e-3) * back
    share = _dot(pixels - back, contrast) / (_dot(step, contrast) + 1e-3)
    opacity = np.clip((share / np.float32(full) - 0.1) / 0.9, 0, 1)
    alpha.reshape(-1)[edge] = (255.49 * opacity).astype(np.uint8)
    unmixed = np.clip(pixels + (1 - np.clip(share, 0, 1)) * step, 0, 255).astype(np.uint8)
    planes = list(cv2.split(image))
    for plane, values in zip(planes, unmixed, strict=True):
        plane.reshape(-1)[edge] = values
    _despill(planes, backdrop)
    return alpha, cv2.merge(planes)


def _planes(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Return pixels as channels × N floats, on which NumPy is much faster than on N × channels."""
    return image.reshape(-1, image.shape[2]).take(places, axis=0).T.astype(np.float32, order="C")


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first * second).sum(axis=0)


def _local_mean(
    rgba: np.ndarray, where: np.ndarray, size: tuple[int, int], places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean colour of the `where` pixels near each place, and whether there are any."""
    layers = cv2.resize(cv2.copyTo(rgba, where), size)
    sums = _planes(cv2.boxFilter(layers, cv2.CV_16U, (5, 5), normalize=False), places)
    known = sums[3] > 0
    sums[:, np.flatnonzero(~known)] = np.array(cv2.mean(layers))[:, None]
    return sums[:3] * (255 / (sums[3] + 1e-6)), known


def _despill(planes: list[np.ndarray], backdrop: backdrops.Backdrop) -> None:
    """Cap the backdrop's strongest channel at the larger of the other two.

    Skin never exceeds that cap for green or blue, so only reflected backdrop light changes.
    """
    channel = int(backdrop.colour.argmax())
    if channel and backdrop.is_screen:
        cv2.min(planes[channel], cv2.max(planes[0], planes[3 - channel]), planes[channel])
