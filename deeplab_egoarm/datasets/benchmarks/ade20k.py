"""ADE20K Scene Parsing, with its people as the foreground. The paper uses it for backgrounds."""

from pathlib import Path

from deeplab_egoarm.datasets import pairs
from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.media import masks

LANDMARK = "annotations/*/ADE_*.png"
LAYOUT = (
    "  ADEChallengeData2016/images/training/ADE_train_00000001.jpg\n"
    "  ADEChallengeData2016/annotations/training/ADE_train_00000001.png"
)
SOURCE = "http://sceneparsing.csail.mit.edu"
PERSON = 13


def read(root: Path, spec: Spec) -> Dataset:
    found = pairs.matched(
        root / "images", root / "annotations", lambda name: {"subset": name.split("/")[0]}
    )
    encoding = spec.encoding(masks.classes(PERSON))
    return pairs.from_pairs("ADE20K", found, encoding, "whole people, seen from outside")
