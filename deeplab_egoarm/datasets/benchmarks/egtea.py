"""EGTEA Gaze+. It absorbs GTEA Gaze+, so training on it leaks into that validation set."""

from pathlib import Path

from deeplab_egoarm.datasets import pairs
from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.media import masks

LANDMARK = "Masks/*-R*_*.png"
LAYOUT = "  Images/OP01-R01-PastaSalad_000031.jpg\n  Masks/OP01-R01-PastaSalad_000031.png"
SOURCE = "hand14k.zip at https://cbs.ic.gatech.edu/fpv/"


def read(root: Path, spec: Spec) -> Dataset:
    found = pairs.matched(
        root / "Images",
        root / "Masks",
        lambda name: {"group": name.rpartition("_")[0], "person": name.split("-")[0]},
    )
    return pairs.from_pairs("EGTEA Gaze+", found, spec.encoding(masks.NONZERO), "skin")
