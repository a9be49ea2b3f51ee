"""PASCAL VOC 2012, with its people as the foreground (paper §4.1)."""

from pathlib import Path

from deeplab_egoarm.datasets import pairs
from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.media import masks

LANDMARK = "SegmentationClass/*.png"
LAYOUT = "  VOCdevkit/VOC2012/JPEGImages/<id>.jpg\n  VOCdevkit/VOC2012/SegmentationClass/<id>.png"
SOURCE = "http://host.robots.ox.ac.uk/pascal/VOC/voc2012/"
PERSON = 15


def read(root: Path, spec: Spec) -> Dataset:
    subsets = pairs.listed(root / f"ImageSets/Segmentation/{part}.txt" for part in ("train", "val"))
    found = pairs.matched(
        root / "JPEGImages",
        root / "SegmentationClass",
        lambda name: {"subset": subsets.get(name, "unlisted")},
        labelled_only=True,
    )
    encoding = spec.encoding(masks.classes(PERSON))
    return pairs.from_pairs("VOC", found, encoding, "whole people, seen from outside")
