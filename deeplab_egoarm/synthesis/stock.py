"""What scenes are made from: frames, cut-outs and backgrounds, drawn at random by weight."""

import collections
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

import cv2
import numpy as np

from deeplab_egoarm.datasets import catalogue
from deeplab_egoarm.datasets.sample import Sample
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.errors import require
from deeplab_egoarm.media import files, images, masks
from deeplab_egoarm.synthesis import arms, keyed_set
from deeplab_egoarm.synthesis.textures import Random

T = TypeVar("T")
_CACHED_ITEMS = 3000  # about 2 GB of frames at the real-time model's size


class Stock(Generic[T]):
    """Items that are loaded on first use and then kept, up to a bound."""

    def __init__(self) -> None:
        self._loaders: list[Callable[[], T]] = []
        self._cumulative = np.zeros(0)
        self._load = functools.lru_cache(_CACHED_ITEMS)(lambda index: self._loaders[index]())

    def add(
        self, loaders: Sequence[Callable[[], T]], weight: float, sources: Sequence[str]
    ) -> None:
        """Add a set, drawn from in proportion to `weight`.

        Within it a source's share grows with the square root of its size, so that a large one
        does not drown the rest.
        """
        counts = collections.Counter(sources)
        shares = np.array([counts[source] ** -0.5 for source in sources])
        start = self._cumulative[-1] if self else 0
        self._cumulative = np.r_[self._cumulative, start + weight * shares.cumsum() / shares.sum()]
        self._loaders += loaders

    def __len__(self) -> int:
        return len(self._loaders)

    def draw(self, random: Random) -> T:
        position = random.random() * self._cumulative[-1]
        return self._load(int(np.searchsorted(self._cumulative, position)))


def sources_of(samples: Sequence[Sample]) -> list[str]:
    return [sample.attributes.get("source", "") for sample in samples]


def read_frame(sample: Sample, side: int) -> tuple[np.ndarray, np.ndarray]:
    image, mask = sample.read()
    return images.shrink(image, side), images.shrink(mask, side, nearest=True)


def read_cutout(sample: Sample, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a labelled frame's colours and the alpha of what is labelled."""
    image, mask = sample.read()
    alpha = cv2.GaussianBlur(cv2.inRange(mask, masks.ARM, masks.ARM), (3, 3), 0)
    # Pull the edge in by half a pixel, so that none of the old background comes along.
    alpha = cv2.convertScaleAbs(cv2.subtract(alpha, 64), alpha=255 / 191)
    return images.shrink(image, side), images.shrink(alpha, side)


def _read_keyed(path: Path, side: int) -> tuple[np.ndarray, np.ndarray]:
    rgba = images.shrink(images.read_rgba(path), side)
    return np.ascontiguousarray(rgba[..., :3]), np.ascontiguousarray(rgba[..., 3])


def cutouts(
    specs: Sequence[Spec],
    side: int,
    convert: Callable[[np.ndarray, np.ndarray], T],
    records: catalogue.RecordReader | None = None,
) -> Stock[T]:
    """Stock `convert(colour, alpha)` of each cut-out in `key` outputs or labelled datasets."""
    stock: Stock[T] = Stock()

    def load(read: Callable[..., tuple[np.ndarray, np.ndarray]], item: object) -> T:
        return convert(*read(item, side))

    for spec in specs:
        if keyed_set.is_keyed(spec.path):
            paths = [cutout.path for cutout in keyed_set.read(spec.path)]
            loaders = [functools.partial(load, _read_keyed, path) for path in paths]
            sources = [""] * len(paths)
        else:
            samples = catalogue.open_dataset(spec, records).samples
            loaders = [functools.partial(load, read_cutout, sample) for sample in samples]
            sources = sources_of(samples)
        stock.add(loaders, spec.number("weight", 1), sources)
    return stock


def draw_arm(stock: Stock[list[arms.Arm]], random: Random) -> arms.Arm:
    found: list[arms.Arm] = []
    for _ in range(200):
        if found := stock.draw(random):
            break
    require(found, "No arm in --cutouts touches the edge of its frame, so none can be placed.")
    return found[random.integers(len(found))]


def backgrounds(specs: Sequence[Spec], side: int) -> Stock[np.ndarray]:
    """Stock the pictures below each folder, with each subfolder as a source."""
    stock: Stock[np.ndarray] = Stock()

    def load(path: Path) -> np.ndarray:
        return images.shrink(images.read_image(path), side)

    for spec in specs:
        paths = files.find(spec.path)
        loaders = [functools.partial(load, path) for path in paths]
        stock.add(loaders, spec.number("weight", 1), [str(path.parent) for path in paths])
    return stock
