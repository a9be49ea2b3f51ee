"""Mask files to labels. What the stored values mean is decided once for a whole dataset."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from deeplab_egoarm.errors import InputError, raise_all, require
from deeplab_egoarm.media import images, parallel

BACKGROUND, ARM, IGNORE = 0, 1, 255
_REFUSED = 254
_GRADED_LEVELS = 16  # a mask with more grey levels than this is an alpha, not class ids


@dataclasses.dataclass(frozen=True)
class Encoding:
    """What each stored value means."""

    description: str
    table: bytes = dataclasses.field(repr=False)
    jpeg_cut: int = 128

    @classmethod
    def of(cls, description: str, labels: Mapping[int, int], other: int = _REFUSED) -> "Encoding":
        return cls(description, bytes(labels.get(value, other) for value in range(256)))

    def read(self, source: Path | bytes, name: object = None) -> np.ndarray:
        """Return the labels of a mask file. A value with no meaning is an `InputError`."""
        values = read_values(source, name, self.jpeg_cut)
        labels = cv2.LUT(values, np.frombuffer(self.table, np.uint8))
        if _REFUSED in self.table and (refused := labels == _REFUSED).any():
            raise InputError(self.complaint(name or source, values[refused][0]))
        return labels

    def complaint(self, name: object, value: int) -> str:
        return (
            f"{name} holds the value {value}, but in this set {self.description}. "
            "Correct the mask, or say what the values mean with mask_values."
        )


def threshold(lowest_arm: int, jpeg_cut: int = 128) -> Encoding:
    arm = dict.fromkeys(range(lowest_arm, 256), ARM)
    encoding = Encoding.of(f"{lowest_arm} and above is arm, the rest background", arm, BACKGROUND)
    return dataclasses.replace(encoding, jpeg_cut=jpeg_cut)


def classes(*arm: int) -> Encoding:
    """The given class ids are arm, 255 is ignore, and every other is background."""
    labels = {IGNORE: IGNORE} | dict.fromkeys(arm, ARM)
    description = f"{' or '.join(map(str, arm))} is arm, 255 ignore, the rest background"
    return Encoding.of(description, labels, BACKGROUND)


def class_ids(count: int) -> Encoding:
    """Values are the labels themselves, as in the original DeepLab's records."""
    meaning = "1 is arm" if count == 2 else f"1 to {count - 1} are classes"
    return Encoding.of(
        f"0 is background, {meaning}, 255 is ignore", {v: v for v in [*range(count), IGNORE]}
    )


LABELS = class_ids(2)
BINARY = Encoding.of("0 is background, 255 is arm", {0: BACKGROUND, 255: ARM})
ALPHA = threshold(128)
NONZERO = threshold(1)
NAMED = {
    "labels": LABELS,
    "binary": BINARY,
    "alpha": ALPHA,
    "nonzero": NONZERO,
    "inverted": Encoding.of("below 128 is arm", dict.fromkeys(range(128), ARM), BACKGROUND),
}


def named(name: str) -> Encoding:
    """Return an encoding from `NAMED`, or from the arm's class ids, as in `1,2`."""
    if name.replace(",", "").isdecimal():
        return classes(*(int(value) for value in name.split(",") if value))
    require(name in NAMED, f"mask_values is {name!r}; use {', '.join(NAMED)} or class ids.")
    return NAMED[name]


def read_values(source: Path | bytes, name: object = None, jpeg_cut: int = 128) -> np.ndarray:
    """Return the value stored at each pixel of a mask file, upright, as H×W uint8.

    A colour palette gives its indices, 1-bit files give 0 and 255, and JPEGs are cut to those.
    """
    with images.opened(source, name) as picture:
        lossy, picture = picture.format == "JPEG", images.upright(picture)
        palette = np.reshape(picture.getpalette() or [], (-1, 3))
        if lossy or picture.mode == "1" or (picture.mode == "P" and not np.ptp(palette, 1).any()):
            picture = picture.convert("L")
        values = np.asarray(picture)
    if values.ndim == 3:
        colour = values[..., : 3 if values.shape[2] > 2 else 1]
        if values.shape[2] in (2, 4) and np.ptp(values[..., -1]):
            drawn = colour[values[..., -1] > 0]
            if not np.ptp(drawn, axis=0).any() and drawn[0, 0] != ARM:
                return np.ascontiguousarray(values[..., -1])  # one colour, painted on nothing
        require(
            (colour == colour[..., :1]).all(),
            f"{name or source!s} is in colour. Save masks as grey or palette PNG.",
        )
        values = np.ascontiguousarray(colour[..., 0])
    if values.dtype != np.uint8:
        values = (values // 257 if values.max() > 255 else values).astype(np.uint8)
    return cv2.threshold(values, jpeg_cut - 1, 255, cv2.THRESH_BINARY)[1] if lossy else values


def decide(paths: Sequence[Path], problems: list[str] | None = None) -> Encoding:
    """Read every mask of a set and return the one encoding that fits them all.

    Unreadable masks and stray values are added to `problems` or, without it, raised.
    """
    found: list[str] = []

    def levels(path: Path) -> bytes:
        try:
            values = read_values(path)
        except InputError as error:
            found.append(str(error))
            return b""
        counts = cv2.calcHist([values], [0], None, [256], [0, 256])
        return np.flatnonzero(counts).astype(np.uint8).tobytes()

    survey = list(parallel.progress(parallel.ordered_map(levels, paths), "Masks", len(paths)))
    graded = [len(values) > _GRADED_LEVELS for values in survey]
    if any(ARM in values and not soft for values, soft in zip(survey, graded, strict=True)):
        encoding = LABELS
    else:
        encoding = ALPHA if any(graded) else BINARY
    for path, values in zip(paths, survey, strict=True):
        strays = [value for value in values if encoding.table[value] == _REFUSED]
        found += [encoding.complaint(path, value) for value in strays[:1]]
    if problems is None:
        raise_all(found)
    else:
        problems += found
    return encoding


def from_alpha(alpha: np.ndarray) -> np.ndarray:
    """Return labels from an alpha: 128 and above is arm."""
    return alpha >> 7
