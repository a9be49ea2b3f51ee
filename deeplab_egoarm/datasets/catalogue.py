"""Opening a dataset: find its reader, then keep the part that was asked for."""

import collections
import dataclasses
import functools
import importlib
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from deeplab_egoarm.datasets import pairs
from deeplab_egoarm.datasets.sample import Dataset, Sample
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.errors import InputError, raise_all, require
from deeplab_egoarm.media import files, images, masks, sheets, tables

# Modules of `benchmarks`, each with LAYOUT, SOURCE, LANDMARK and `read(root, spec)`.
LAYOUTS = (
    "egoarm gtea_gaze_plus gtea egtea edsh egohands egoyoutubehands thu_read tego fpha egogesture "
    "voc ade20k egohos ego2hands"
).split()
# Any other option filters by the attribute of that name.
_OPTIONS = {"name", "covers", "masks", "mask_values", "weight", "per_group", "with_arms", "hands"}
RecordReader = Callable[[Spec], Dataset]


def holds_records(path: Path) -> bool:
    return ".tfrecord" in path.suffix or (path.is_dir() and any(path.glob("*.tfrecord*")))


def open_dataset(
    spec: Spec, records: RecordReader | None = None, keep_problems: bool = False
) -> Dataset:
    """Read the dataset that `spec` names. TFRecords need a `records` reader.

    Missing and unreadable files are raised together, unless `keep_problems` leaves that to the
    caller, who can then add its own findings.
    """
    require(spec.path.exists(), f"{spec.path} does not exist. Check the path.")
    dataset = _read(spec, records)
    if not keep_problems or not dataset.samples:
        raise_all(list(dataset.problems))
    return dataclasses.replace(
        dataset,
        name=spec.options.get("name", dataset.name),
        covers=spec.options.get("covers", dataset.covers),
        samples=_select(dataset.samples, spec),
    )


def _read(spec: Spec, records: RecordReader | None) -> Dataset:
    path, encoding = spec.path, spec.encoding()
    if spec.layout:
        return _read_benchmark(spec)
    if holds_records(path):
        if records is None:
            raise InputError(f"{path} holds TFRecords. Give the images that they were made from.")
        return records(spec)
    if path.is_file():
        return pairs.from_csv([path], encoding, path.stem)
    if manifests := tables.shard_files(path, pairs.MANIFEST, ".csv"):
        ours = tables.shard_files(path, "composite", ".json")
        if ours and not encoding:
            files.read_json(ours[0])
            encoding = masks.BINARY
        return pairs.from_csv(manifests, encoding, path.resolve().name)
    if spec.options.get("masks") == "empty":  # pictures with no arms, to count false positives on
        found = files.by_stem(files.find(path), path).items()
        samples = [
            Sample(name, image, functools.partial(_empty_mask, image)) for name, image in found
        ]
        return Dataset(path.resolve().name, samples, "nothing: these pictures have no arms")
    if "masks" in spec.options:
        return pairs.from_folders(path, Path(spec.options["masks"]).expanduser(), encoding)
    folders = pairs.subfolder(path, "images"), pairs.subfolder(path, "masks")
    require(
        all(folder.is_dir() for folder in folders),
        f"{path} has no manifest.csv, TFRecords, or images/ and masks/. Give a CSV of pairs, "
        f"IMAGES?masks=MASKS, or a benchmark as LAYOUT:PATH ({', '.join(LAYOUTS)}).",
    )
    return pairs.from_folders(*folders, encoding)


def _empty_mask(image: Path) -> np.ndarray:
    return np.zeros(images.read_image(image).shape[:2], np.uint8)


def _read_benchmark(spec: Spec) -> Dataset:
    require(
        spec.layout in LAYOUTS,
        f"{spec.layout!r} is not a known layout; choose from {', '.join(LAYOUTS)}.",
    )
    reader = importlib.import_module(f"{__package__}.benchmarks.{spec.layout}")
    # Archives unpack into a folder or two of their own, and users also name an inner folder.
    above = (
        [spec.path.resolve().parent] if f"{spec.path.resolve().name}/" in reader.LANDMARK else []
    )
    for root in itertools.chain([spec.path], above, spec.path.glob("*/"), spec.path.glob("*/*/")):
        if any(any(root.glob(landmark)) for landmark in reader.LANDMARK.split("|")):
            dataset: Dataset = reader.read(root, spec)
            return dataset
    raise InputError(
        f"{spec.path} does not look like {spec.layout}. Expected:\n{reader.LAYOUT}\n"
        f"Where to get it: {reader.SOURCE}"
    )


def _select(samples: Sequence[Sample], spec: Spec) -> list[Sample]:
    require(samples, f"{spec.path} holds no labelled images. Check the path.")
    kept, options = list(samples), dict(spec.options)
    if spec.default_split and "split" in samples[0].attributes and "split!" not in options:
        options.setdefault("split", spec.default_split)
    for key, wanted in options.items():
        if key in _OPTIONS:
            continue
        column, values = key.removesuffix("!"), set(wanted.split(","))
        present = {sample.attributes[column] for sample in samples if column in sample.attributes}
        columns = ", ".join(samples[0].attributes) or "none"
        require(present, f"{spec.path} has no column or option {column!r}. Columns: {columns}.")
        require(
            values <= present,
            f"{spec.path} has no {column} {', '.join(sorted(values - present))}. "
            f"It has: {', '.join(sorted(present)[:30])}.",
        )
        kept = [s for s in kept if (s.attributes.get(column) in values) != key.endswith("!")]
    if spec.number("with_arms", 0):
        kept = [sample for sample in kept if sample.mask and (sample.mask() == masks.ARM).any()]
    if count := int(spec.number("per_group", 0)):
        groups = collections.defaultdict(list)
        for sample in kept:
            groups[sample.attributes.get("group")].append(sample)
        kept = [sample for group in groups.values() for sample in sheets.spread(group, count)]
    require(kept, f"No image of {spec.path} is left by the options {dict(spec.options)}.")
    return kept
