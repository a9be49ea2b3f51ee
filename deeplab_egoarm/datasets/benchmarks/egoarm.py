"""EgoArm (paper §3). Its layout is unpublished, so any images/ and masks/ are taken."""

from pathlib import Path

from deeplab_egoarm.datasets import pairs
from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.datasets.spec import Spec

LANDMARK = "[Mm]asks"
LAYOUT = (
    "  images/<subject>/<name>.jpg\n  masks/<subject>/<name>.png\n  (or give IMAGES?masks=MASKS)"
)
SOURCE = "ask the authors of arXiv 2003.12352"


def read(root: Path, spec: Spec) -> Dataset:
    found = pairs.matched(
        pairs.subfolder(root, "images"),
        pairs.subfolder(root, "masks"),
        lambda name: {"person": name.split("/")[0]} if "/" in name else {},
    )
    return pairs.from_pairs("EgoArm", found, spec.encoding(), "arms with their sleeves")
