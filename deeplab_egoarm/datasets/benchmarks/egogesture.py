"""EgoGesture's frames and depth. It ships no arm masks: give yours as ?masks=FOLDER."""

import dataclasses
from pathlib import Path

from deeplab_egoarm.datasets import pairs
from deeplab_egoarm.datasets.sample import Dataset, Sample
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.errors import require
from deeplab_egoarm.media import files

LANDMARK = "Subject*/Scene*/Color/rgb*/"
LAYOUT = (
    "  images_320-240/Subject01/Scene1/Color/rgb1/000001.jpg\n"
    "  images_320-240/Subject01/Scene1/Depth/depth1/000001.jpg\n"
    "  and, with ?masks=MASKS: MASKS/Subject01/Scene1/Color/rgb1/000001.png"
)
SOURCE = "http://www.nlpr.ia.ac.cn/iva/yfzhang/datasets/egogesture.html"


def _attributes(name: str) -> dict[str, str]:
    person, scene, *_ = name.split("/")
    return {"person": person, "scene": scene, "group": f"{person}/{scene}"}


def read(root: Path, spec: Spec) -> Dataset:
    if "masks" in spec.options:  # the masks are few and the frames millions, so start from them
        folder = Path(spec.options["masks"]).expanduser()
        labelled = files.by_stem(files.find(folder), folder).items()
        for name, mask in labelled:
            require(name.count("/") == 4, f"{mask} is misplaced. Expected:\n{LAYOUT}")
        found = [(name, root / f"{name}.jpg", mask, _attributes(name)) for name, mask in labelled]
        dataset = pairs.from_pairs("EgoGesture", found, spec.encoding(), "arms with their sleeves")
    else:  # the middle frame of each video
        videos = (sorted(video.glob("[!.]*.jpg")) for video in sorted(root.glob(LANDMARK)))
        frames = files.by_stem([paths[len(paths) // 2] for paths in videos if paths], root)
        samples = [Sample(name, path, None, _attributes(name)) for name, path in frames.items()]
        dataset = Dataset("EgoGesture", samples, "nothing: no masks were given")
    with_depth = [
        dataclasses.replace(s, depth=root / f"{s.name.replace('Color/rgb', 'Depth/depth')}.jpg")
        for s in dataset.samples
    ]
    return dataclasses.replace(dataset, samples=with_depth)
