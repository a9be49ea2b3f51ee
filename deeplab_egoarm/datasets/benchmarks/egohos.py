"""EgoHOS. Labels 1 and 2 are the hands; 3 to 8 are the objects that they hold."""

from pathlib import Path

from deeplab_egoarm.datasets import pairs
from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.media import masks

LANDMARK = "*/label"
LAYOUT = "  {train,val,test_indomain,test_outdomain}/image/<stem>.jpg\n  .../label/<stem>.png"
SOURCE = "https://github.com/owenzlz/EgoHOS"


def read(root: Path, spec: Spec) -> Dataset:
    found = [
        (f"{part.name}/{name}", image, mask, {"split": part.name, "origin": name.split("_")[0]})
        for part in sorted(labels.parent for labels in root.glob(LANDMARK))
        for name, image, mask, _ in pairs.matched(part / "image", part / "label")
    ]
    return pairs.from_pairs("EgoHOS", found, spec.encoding(masks.classes(1, 2)), "hands and arms")
