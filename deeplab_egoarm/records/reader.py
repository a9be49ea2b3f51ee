"""TFRecord shards as a dataset with random access, so that every epoch is fully shuffled."""

import functools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError

from deeplab_egoarm import records
from deeplab_egoarm.datasets.sample import Dataset, Sample
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.media import files, masks, tables

_HEADER_BYTES, _FOOTER_BYTES = 12, 4  # the length and its checksum; the data's checksum
_SHARD = re.compile(r"(.+?)(-\d+-of-\d+)?\.tfrecords?")


def splits(folder: Path) -> list[str]:
    """Return the names of the splits in a folder of shards."""
    matches = (_SHARD.fullmatch(path.name) for path in folder.glob("[!.]*.tfrecord*"))
    return sorted({match[1] for match in matches if match})


def read(spec: Spec, num_classes: int = 2) -> Dataset:
    """Index one shard, or one split of a folder. Every record's checksum is verified."""
    present = splits(spec.path)
    wanted = spec.options.get("split", spec.default_split)
    if spec.path.is_file():
        shards = {wanted or spec.path.stem: [spec.path]}
    else:
        names = wanted.split(",") if wanted else present
        require(
            set(names) <= set(present),
            f"{spec.path} has no split {wanted!r}. It has: {', '.join(present)}.",
        )
        shards = {
            name: tables.shard_files(spec.path, name, ".tfrecord")
            or tables.shard_files(spec.path, name, ".tfrecords")
            for name in names
        }
    encoding = spec.encoding() or masks.class_ids(num_classes)
    samples, covers = [], "not stated"
    for split, paths in shards.items():
        for path in paths:
            for offset, length, features in _scan(path):
                name = _text(features, records.FILENAME) or f"{path.name}@{offset}"
                covers = _text(features, records.COVERS) or covers
                fetch = functools.partial(_fetch, path, offset, length)
                mask = functools.partial(_mask, fetch, encoding, f"{name} in {path}")
                samples.append(
                    Sample(
                        name,
                        functools.partial(fetch, records.IMAGE),
                        mask if records.MASK in features else None,
                        json.loads(_text(features, records.ATTRIBUTES) or "{}") | {"split": split},
                        mask_path=path,
                    )
                )
    return Dataset(f"{spec.path.resolve().name}/{'+'.join(shards)}", samples, covers)


def _scan(path: Path) -> Iterator[tuple[int, int, Any]]:
    offset = 0
    try:
        for data in tf.compat.v1.io.tf_record_iterator(str(path)):
            features = tf.train.Example.FromString(data).features.feature
            require(records.IMAGE in features, f"{path} has records with no {records.IMAGE}.")
            if records.VERSION in features:
                version = features[records.VERSION].int64_list.value[0]
                files.check_version({"format_version": version}, path)
            yield offset + _HEADER_BYTES, len(data), features
            offset += _HEADER_BYTES + len(data) + _FOOTER_BYTES
    except (tf.errors.OpError, DecodeError):
        pass
    if offset != path.stat().st_size:
        raise InputError(f"{path} is damaged or cut short at byte {offset}. Build it again.")


def _text(features: Any, key: str) -> str:
    return features[key].bytes_list.value[0].decode(errors="replace") if key in features else ""


def _fetch(path: Path, offset: int, length: int, key: str) -> bytes:
    with path.open("rb") as file:
        file.seek(offset)
        example = tf.train.Example.FromString(file.read(length))
    return bytes(example.features.feature[key].bytes_list.value[0])


def _mask(fetch: "functools.partial[bytes]", encoding: masks.Encoding, name: str) -> np.ndarray:
    return encoding.read(fetch(records.MASK), name)
