"""`tfrecords`: any dataset to shards, with masks as 0, 1 and 255."""

import collections
import dataclasses
import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from deeplab_egoarm import records
from deeplab_egoarm.datasets import catalogue
from deeplab_egoarm.datasets.sample import Sample
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.errors import InputError, raise_all, require
from deeplab_egoarm.media import files, images, masks, parallel
from deeplab_egoarm.records import framing
from deeplab_egoarm.records.settings import RecordSettings, check_split


def run(settings: RecordSettings) -> str:
    """Write `<split>-00000-of-00004.tfrecord` and its siblings, and return a summary."""
    spec, output = Spec.parse(settings.input), settings.destination
    given = {"masks": settings.masks, "mask_values": settings.mask_values}
    spec = dataclasses.replace(
        spec, options={**spec.options, **{k: v for k, v in given.items() if v}}
    )
    dataset = catalogue.open_dataset(spec, keep_problems=True)
    default = settings.split or (
        re.sub(r"\W", "_", spec.path.stem) if spec.path.is_file() else "train"
    )
    splits = collections.defaultdict(list)
    for sample in dataset.samples:
        splits[check_split(sample.attributes.get("split") or default)].append(sample)
    shards: dict[str, Sequence[Sample]] = {}
    for split, samples in splits.items():
        count = settings.num_shards
        for index in range(count):
            part = samples[index * len(samples) // count : (index + 1) * len(samples) // count]
            shards[f"{split}-{index:05}-of-{count:05}.tfrecord"] = part
    stale = [
        p.name for s in splits for p in output.folder.glob(f"{s}-*-of-*") if p.name not in shards
    ]
    shards = dict(output.shard.take(list(shards.items())))
    require(shards, f"--shard={settings.shard} leaves this machine nothing. Raise --num_shards.")
    with output.staged([*shards, *stale], settings.recipe(), dataset.files()) as work:
        problems, done_before = list(dataset.problems), any(work.glob("*.tfrecord"))
        pending = {name: part for name, part in shards.items() if not (work / name).exists()}
        has_arms = _write(pending, work, dataset.covers, problems)
        raise_all(problems)
        if not has_arms and (done_before or output.shard.suffix):
            has_arms = any(s.mask and (s.mask() == masks.ARM).any() for s in dataset.samples)
        require(
            has_arms or not dataset.samples[0].mask,
            f"{spec.path} has no arm pixels, when {dataset.mask_values}. "
            "Check the masks, or say what their values mean with --mask_values.",
        )
    sizes = ", ".join(f"{len(samples)} {split}" for split, samples in splits.items())
    return f"{dataset}\nWrote {len(shards)} shards to {output.folder} ({sizes})."


def _write(
    shards: dict[str, Sequence[Sample]], work: Path, covers: str, problems: list[str]
) -> bool:
    def encode(sample: Sample) -> tuple[bytes, bool]:
        try:
            return _record(sample, covers)
        except InputError as error:
            problems.append(str(error))
            return b"", False

    samples = [sample for part in shards.values() for sample in part]
    encoded = parallel.progress(parallel.ordered_map(encode, samples), "Records", len(samples))
    has_arms = False
    for name, part in shards.items():
        with files.atomic(work / name) as temporary, temporary.open("wb") as file:
            for _, (record, arms) in zip(part, encoded, strict=False):
                file.write(record)
                has_arms |= arms
    return has_arms


def _record(sample: Sample, covers: str) -> tuple[bytes, bool]:
    data, kind, (height, width) = images.portable(sample.source(), sample.label)
    mask = sample.read_mask((height, width))
    features: dict[str, bytes | int] = {
        records.IMAGE: data,
        records.FILENAME: sample.name.encode(errors="replace"),
        "image/format": kind.encode(),
        "image/height": height,
        "image/width": width,
        "image/channels": 3,
        records.MASK: images.encode(mask),
        "image/segmentation/class/format": b"png",
        records.ATTRIBUTES: json.dumps(dict(sample.attributes)).encode(),
        records.COVERS: covers.encode(),
        records.VERSION: files.FORMAT_VERSION,
    }
    return framing.record(features), bool(np.any(mask == masks.ARM))
