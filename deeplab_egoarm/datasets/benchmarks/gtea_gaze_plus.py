"""GTEA Gaze+, the paper's validation set: one half of hand2K_dataset.zip."""

from pathlib import Path

from deeplab_egoarm.datasets import pairs
from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.media import masks

LANDMARK = "GTEA_GAZE_PLUS/Masks"
LAYOUT = (
    "  GTEA_GAZE_PLUS/Images/<video>/0000001143.jpg\n  GTEA_GAZE_PLUS/Masks/<video>/0000001143.png"
)
SOURCE = "hand2K_dataset.zip at https://cbs.ic.gatech.edu/fpv/"


def read(root: Path, spec: Spec) -> Dataset:
    found = pairs.matched(
        root / "GTEA_GAZE_PLUS/Images",
        root / "GTEA_GAZE_PLUS/Masks",
        lambda name: {"group": name.split("/")[0], "person": name.split("_")[0]},
    )
    return pairs.from_pairs("GTEA Gaze+", found, spec.encoding(masks.NONZERO), "skin")
