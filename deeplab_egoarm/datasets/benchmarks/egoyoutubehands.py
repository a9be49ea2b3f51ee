"""EgoYouTubeHands. Two of its three videos have masks with no file extension."""

from pathlib import Path

from deeplab_egoarm.datasets import pairs
from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.media import masks

LANDMARK = "masks/vid*"
LAYOUT = "  eyth_dataset/images/vid4/frame25.jpg\n  eyth_dataset/masks/vid4/frame25[.png]"
SOURCE = "https://github.com/aurooj/Hand-Segmentation-in-the-Wild"


def read(root: Path, spec: Spec) -> Dataset:
    subsets = pairs.listed(root.glob("train-val-test-split/[!.]*.txt"))
    found = pairs.matched(
        root / "images",
        root / "masks",
        lambda name: pairs.by_folder(name) | {"subset": subsets.get(name, "unlisted")},
        labelled_only=True,
    )
    return pairs.from_pairs("EgoYouTubeHands", found, spec.encoding(masks.NONZERO), "hands")
