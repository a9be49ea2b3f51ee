"""TEgO. Its masks are JPEGs whose hands may be as dark as grey 100."""

from pathlib import Path

from deeplab_egoarm.datasets import pairs
from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.media import masks

LANDMARK = "T*ing/Masks/in-the-*"
LAYOUT = (
    "  TEgO/{Training,Testing}/Images/in-the-{vanilla,wild}/<set>/<set>_000020.jpg\n"
    "  TEgO/{Training,Testing}/Masks/in-the-{vanilla,wild}/<set>/<set>_000020.jpg"
)
SOURCE = "https://iamlabumd.github.io/tego/ (the later release has the test masks)"
_ENCODING = masks.threshold(64, jpeg_cut=64)


def _attributes(name: str) -> dict[str, str]:
    place, video = name.split("/")[:2]
    light = video.rpartition("_")[2]
    return {
        "group": f"{place}/{video}",
        "person": video.split("_")[0],
        "environment": place.removeprefix("in-the-"),
        "light": light if light in ("NIL", "torch") else "normal",
    }


def read(root: Path, spec: Spec) -> Dataset:
    found = [
        (f"{part}/{name}", image, mask, {**attributes, "subset": part.lower()})
        for part in ("Training", "Testing")
        if (root / part / "Masks").is_dir()
        for name, image, mask, attributes in pairs.matched(
            root / part / "Images", root / part / "Masks", _attributes, labelled_only=True
        )
    ]
    return pairs.from_pairs("TEgO", found, spec.encoding(_ENCODING), "skin")
