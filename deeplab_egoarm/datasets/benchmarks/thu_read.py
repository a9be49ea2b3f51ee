"""THU-READ's labelled frames. Their layout is unpublished, so images/ and masks/ are taken."""

from pathlib import Path

from deeplab_egoarm.datasets import pairs
from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.datasets.spec import Spec

LANDMARK = "[Mm]asks"
LAYOUT = "  images/<name>.jpg\n  masks/<name>.png\n  (or give IMAGES?masks=MASKS)"
SOURCE = "https://ivg.au.tsinghua.edu.cn/dataset/THU_READ.php"


def read(root: Path, spec: Spec) -> Dataset:
    folders = pairs.subfolder(root, "images"), pairs.subfolder(root, "masks")
    found = pairs.matched(*folders, pairs.by_folder)
    return pairs.from_pairs("THU-READ", found, spec.encoding(), "skin")
