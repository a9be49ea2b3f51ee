"""Ego2Hands: cut-outs to train on, whose mask is their alpha, and sequences to score."""

import dataclasses
import functools
from pathlib import Path

import numpy as np

from deeplab_egoarm.datasets import pairs
from deeplab_egoarm.datasets.sample import Dataset, Sample
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.media import files, images, masks

LANDMARK = "eval/eval_seq*_imgs|train/*/*"
LAYOUT = "  train/<subject>/.../<name>.png (RGBA)\n  eval/eval_seq1_imgs/<n>.png and <n>_seg.png"
SOURCE = "https://github.com/AlextheEngineer/Ego2Hands"
_HANDS = masks.threshold(25)  # the left is grey 50, the right 100


def _alpha(path: Path) -> np.ndarray:
    return (images.read_rgba(path)[..., 3] > 128).view(np.uint8)


def read(root: Path, spec: Spec) -> Dataset:
    found = []
    for mask in sorted(root.glob("eval/eval_seq*_imgs/[!.]*_seg.png")):
        image, video = mask.with_name(mask.name.replace("_seg", "")), mask.parent.name
        found.append((f"{video}/{image.stem}", image, mask, {"split": "val", "group": video}))
    dataset = pairs.from_pairs("Ego2Hands", found, spec.encoding(_HANDS), "hands and forearms")
    train = root / "train"
    cutouts = files.by_stem(files.find(train, {".png"}), train) if train.is_dir() else {}
    samples = [
        Sample(
            name,
            path,
            functools.partial(_alpha, path),
            {"split": "train", "group": name.split("/")[0]},
        )
        for name, path in cutouts.items()
        if "energy" not in path.name and "vis" not in path.name
    ]
    return dataclasses.replace(dataset, samples=[*samples, *dataset.samples])
