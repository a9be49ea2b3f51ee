"""FPHA, the paper's "FPAB". It has no masks, so it gives example pictures only."""

from pathlib import Path

from deeplab_egoarm.datasets.sample import Dataset, Sample
from deeplab_egoarm.datasets.spec import Spec

LANDMARK = "Video_files/Subject_*"
LAYOUT = "  Video_files/Subject_1/put_salt/1/color/color_0015.jpeg"
SOURCE = "https://github.com/guiggh/hand_pose_action"


def read(root: Path, spec: Spec) -> Dataset:
    samples = []
    for path in sorted(root.glob("Video_files/*/*/*/color/color_*.jpeg")):
        person, action, repetition = path.parts[-5:-2]
        video = f"{person}/{action}/{repetition}"
        samples.append(
            Sample(f"{video}/{path.stem}", path, None, {"group": video, "person": person})
        )
    return Dataset("FPHA", samples, "nothing: it has no masks")
