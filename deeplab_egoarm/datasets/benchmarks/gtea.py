"""GTEA: the other half of hand2K_dataset.zip."""

from pathlib import Path

from deeplab_egoarm.datasets import pairs
from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.media import masks

LANDMARK = "GTEA/Masks"
LAYOUT = "  GTEA/Images/s1_cheese_0000000020.jpg\n  GTEA/Masks/s1_cheese_0000000020.png"
SOURCE = "hand2K_dataset.zip at https://cbs.ic.gatech.edu/fpv/"


def read(root: Path, spec: Spec) -> Dataset:
    found = pairs.matched(
        root / "GTEA/Images",
        root / "GTEA/Masks",
        lambda name: {"group": name.rpartition("_")[0], "person": name.split("_")[0]},
    )
    return pairs.from_pairs("GTEA", found, spec.encoding(masks.NONZERO), "skin")
