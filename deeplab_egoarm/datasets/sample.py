"""The one shape that every dataset is read into."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from deeplab_egoarm.errors import InputError
from deeplab_egoarm.media import images


@dataclasses.dataclass(frozen=True)
class Sample:
    """A picture and its labels, read on demand."""

    name: str
    image: Path | Callable[[], bytes]
    mask: Callable[[], np.ndarray] | None  # None: the set has no labels
    attributes: Mapping[str, str] = dataclasses.field(default_factory=dict, hash=False)
    depth: Path | None = None
    mask_path: Path | None = None

    @property
    def label(self) -> str:
        """What to call this sample in a message."""
        return str(self.image) if isinstance(self.image, Path) else self.name

    def source(self) -> Path | bytes:
        return self.image if isinstance(self.image, Path) else self.image()

    def read_image(self) -> np.ndarray:
        return images.read_image(self.source(), self.label)

    def read_mask(self, shape: Sequence[int]) -> np.ndarray:
        """Return labels of the picture's `shape`; all ignore if the set has none."""
        mask = self.mask() if self.mask else np.full(shape[:2], 255, np.uint8)
        if mask.shape != tuple(shape[:2]):
            raise InputError(
                f"{self.label} is {shape[1]}×{shape[0]}, but {self.mask_path or 'its mask'} is "
                f"{mask.shape[1]}×{mask.shape[0]}. Give both the same size."
            )
        return mask

    def read_depth(self, shape: Sequence[int]) -> np.ndarray:
        """Return the depth picture, at the colour picture's `shape`."""
        if self.depth is None:
            raise InputError(f"{self.label} has no depth picture.")
        return cv2.resize(images.read_image(self.depth), (shape[1], shape[0]))

    def read(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the RGB picture and its mask: 0 background, 1 arm, 255 ignore."""
        image = self.read_image()
        return image, self.read_mask(image.shape)


@dataclasses.dataclass(frozen=True)
class Dataset:
    """Samples, with what their labels cover and how their mask files were understood."""

    name: str
    samples: Sequence[Sample]
    covers: str = "not stated"
    mask_values: str = ""
    problems: Sequence[str] = ()  # found while listing; `catalogue.open_dataset` raises them

    def __str__(self) -> str:
        meaning = f"; in its masks {self.mask_values}" if self.mask_values else ""
        count = len(self.samples)
        return f"{self.name}: {count} image{'s' * (count != 1)}{meaning}."

    def files(self) -> list[Path]:
        """Return the files that the samples are read from, where they have their own."""
        paths = (path for sample in self.samples for path in (sample.image, sample.mask_path))
        return [path for path in dict.fromkeys(paths) if isinstance(path, Path) and path.exists()]
