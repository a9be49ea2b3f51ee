"""EDSH, in the layout of its authors' labelling tool. Only some frames have masks."""

from pathlib import Path

from deeplab_egoarm.datasets import pairs
from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.media import masks

LANDMARK = "mask/*/*"
LAYOUT = "  img/<video>/00000101.jpg\n  mask/<video>/00000101.jpg"
SOURCE = "http://www.cs.cmu.edu/~kkitani/datasets/"


def read(root: Path, spec: Spec) -> Dataset:
    found = pairs.matched(root / "img", root / "mask", pairs.by_folder, labelled_only=True)
    return pairs.from_pairs("EDSH", found, spec.encoding(masks.ALPHA), "skin")
