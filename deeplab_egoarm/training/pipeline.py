"""Training examples. Example n depends only on the seed and n, so a resumed run, or one with more
replicas, sees the very same batches."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from deeplab_egoarm.datasets import catalogue
from deeplab_egoarm.datasets.sample import Dataset, Sample
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.errors import require
from deeplab_egoarm.media import masks, parallel, sheets
from deeplab_egoarm.records import reader
from deeplab_egoarm.synthesis import arms, scenes, stock
from deeplab_egoarm.training import augmentation
from deeplab_egoarm.training.settings import TrainSettings

Pair = tuple[np.ndarray, np.ndarray]


def with_original_default(settings: TrainSettings) -> TrainSettings:
    """The original's command lines may leave out `--dataset`, and then mean PASCAL VOC."""
    if settings.dataset or settings.num_classes or settings.uses_scenes:
        return settings
    spec = Spec.parse(settings.dataset_dir[0]).with_default_split(settings.train_split)
    if "mask_values" in spec.options or not catalogue.holds_records(spec.path):
        return settings
    labels = (s.mask() for s in sheets.spread(reader.read(spec, 255).samples, 50) if s.mask)
    if not any(((mask > masks.ARM) & (mask < masks.IGNORE)).any() for mask in labels):
        return settings
    print("The records hold more than two classes, so --dataset=pascal_voc_seg is taken.")
    return dataclasses.replace(settings, dataset="pascal_voc_seg")


class Pipeline:
    """Opens and checks a run's data, and makes its batches."""

    def __init__(self, settings: TrainSettings) -> None:
        self._settings, self._architecture = settings, settings.architecture
        self._records = functools.partial(reader.read, num_classes=self._architecture.num_classes)
        specs = [
            Spec.parse(text).with_default_split(settings.train_split)
            for text in settings.dataset_dir
        ]
        self.datasets = self._without_subjects(
            [catalogue.open_dataset(s, self._records) for s in specs]
        )
        held_out = _validation_spec(settings, specs)
        self.validation = catalogue.open_dataset(held_out, self._records) if held_out else None
        # Where `export` finds frames to calibrate and to score on.
        places = {"training_data": specs[0] if specs else None, "validation_data": held_out}
        self.places = {
            role: dataclasses.asdict(spec.resolved()) for role, spec in places.items() if spec
        }
        self.size = sum(len(dataset.samples) for dataset in self.datasets)
        require(
            settings.cutouts or any(_has_foreground(s) for d in self.datasets for s in d.samples),
            f"{', '.join(settings.dataset_dir)} has no arm pixels. Check what its mask values "
            "mean, and set mask_values if they were misread.",
        )
        weights = [spec.number("weight", 1) for spec in specs]
        self.example = self._scenes(weights) if settings.uses_scenes else self._crops(weights)

    def batches(self, steps: range, rows: Sequence[int]) -> Iterator[Pair]:
        """Yield the given `rows` of each step's batch: N×H×W×3 pictures and N×H×W labels."""

        def batch(step: int) -> Pair:
            pairs = [self.example(step * self._settings.train_batch_size + row) for row in rows]
            return np.stack([image for image, _ in pairs]), np.stack([mask for _, mask in pairs])

        return parallel.ordered_map(batch, steps)

    def _without_subjects(self, datasets: list[Dataset]) -> list[Dataset]:
        def names(sample: Sample) -> set[str | None]:
            return {sample.attributes.get(key) for key in ("person", "group")}

        unwanted = {name for text in self._settings.leave_out_subjects for name in text.split(",")}
        unknown = unwanted.difference(*(names(s) for d in datasets for s in d.samples))
        require(not unknown, f"--leave_out_subjects: the data has no {', '.join(sorted(unknown))}.")
        kept = [
            dataclasses.replace(d, samples=[s for s in d.samples if unwanted.isdisjoint(names(s))])
            for d in datasets
        ]
        require(all(d.samples for d in kept), "--leave_out_subjects leaves a dataset empty.")
        return kept

    def _random(self, index: int) -> np.random.Generator:
        return np.random.default_rng([self._settings.seed, index])

    def _scenes(self, weights: Sequence[float]) -> Callable[[int], Pair]:
        settings, shape = self._settings, self._architecture.crop_size
        side = 2 * max(shape)  # kept larger than the crop, for the views that zoom in
        frames: stock.Stock[Pair] = stock.Stock()
        for dataset, weight in zip(self.datasets, weights, strict=True):
            loaders = [functools.partial(stock.read_frame, s, side) for s in dataset.samples]
            frames.add(loaders, weight, stock.sources_of(dataset.samples))
        cutouts, backgrounds, bystanders = (
            [Spec.parse(text).with_default_split(settings.train_split) for text in texts]
            for texts in (settings.cutouts, settings.backgrounds, settings.bystanders)
        )
        maker = scenes.Scenes(
            shape,
            frames,
            stock.cutouts(cutouts, side, arms.find_arms, self._records),
            stock.backgrounds(backgrounds, side),
            stock.cutouts(bystanders, side, lambda *pair: pair, self._records),
            settings.composite_share,
        )
        return lambda index: maker.draw(self._random(index))

    def _crops(self, weights: Sequence[float]) -> Callable[[int], Pair]:
        """Shuffled passes over the data, in which a dataset's weight repeats or thins it."""
        samples = [
            dataset.samples[int(position) % len(dataset.samples)]
            for dataset, weight in zip(self.datasets, weights, strict=True)
            for position in np.arange(0, len(dataset.samples), 1 / max(weight, 1e-9))
        ]
        crop = self._architecture.crop_size

        @functools.lru_cache(maxsize=4)
        def order(epoch: int) -> np.ndarray:
            return np.random.default_rng([self._settings.seed, epoch, 1]).permutation(len(samples))

        def example(index: int) -> Pair:
            epoch, position = divmod(index, len(samples))
            image, mask = samples[order(epoch)[position]].read()
            if self._architecture.variant.stretch:
                image = cv2.resize(image, crop[::-1])
                mask = cv2.resize(mask, crop[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            return augmentation.augment(self._random(index), image, mask, crop, self._settings)

        return example


def _has_foreground(sample: Sample) -> bool:
    return bool(sample.mask and np.isin(sample.mask(), (0, masks.IGNORE), invert=True).any())


def _validation_spec(settings: TrainSettings, specs: Sequence[Spec]) -> Spec | None:
    if settings.val_dataset_dir:
        return Spec.parse(settings.val_dataset_dir).with_default_split(settings.val_split)
    for spec in specs:
        trained = spec.options.get("split", settings.train_split).split(",")
        overlaps = settings.val_split in trained or "trainval" in "".join(trained)
        if not overlaps and settings.val_split in _splits(spec):
            return dataclasses.replace(spec, options={**spec.options, "split": settings.val_split})
    return None


def _splits(spec: Spec) -> set[str]:
    if catalogue.holds_records(spec.path):
        return set(reader.splits(spec.path))
    # Only the listing is needed here, so spare the survey of the masks.
    listing = Spec(spec.path, spec.layout, {"mask_values": "labels"})
    if "masks" in spec.options:
        return set()
    return {s.attributes.get("split", "") for s in catalogue.open_dataset(listing).samples}
