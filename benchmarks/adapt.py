"""`egoarm adapt` on a subject and rooms left out of training, and what it costs on val.

The subject is one person of val, cut out by the masks and laid on a generated green screen; the
cost is measured on the rest of val. The rooms are photographs of ADE20K's validation set.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import common
from deeplab_egoarm import Segmenter
from deeplab_egoarm.datasets import catalogue
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.evaluation import scoring
from deeplab_egoarm.media import files, images, video_writer
from deeplab_egoarm.synthesis import generated, stock

SUBJECT = "egtea-OP03"
VAL = f"{common.DATA}/arms/val.csv?mask_values=labels"


def film(root: Path) -> None:
    random = np.random.default_rng(3)
    for sample in catalogue.open_dataset(Spec.parse(f"{VAL}&group={SUBJECT}")).samples:
        colour, alpha = stock.read_cutout(sample, 640)
        screen = generated.green_screen(random, *alpha.shape)
        name = f"{Path(sample.name).stem}.png"
        images.write_image(root / "arms" / name, images.blend(colour, alpha, screen))
    trained_on = {path.stem[-16:] for path in files.find(common.DATA / "backgrounds")}
    photos = files.find(common.DATA / "layouts/ADEChallengeData2016/images/validation")
    with video_writer.writing(root / "room.mp4") as writer:
        for photo in [photo for photo in photos if photo.stem[-16:] not in trained_on][:15]:
            wide = images.cover(images.read_image(photo), 480, 680)
            for left in range(0, 200, 10):
                writer.write(wide[:, left : left + 480])


with tempfile.TemporaryDirectory() as scratch:
    root = Path(scratch)
    film(root)
    adapt = common.verb(
        "adapt", arms=root / "arms", room=root / "room.mp4", output=root / "mine.tflite"
    )
    took = common.seconds(lambda: subprocess.run(adapt, check=True))
    others = catalogue.open_dataset(Spec.parse(f"{VAL}&group!={SUBJECT}"))
    before, after = (
        100 * scoring.score(Segmenter(m), others).mean_iou() for m in (None, root / "mine.tflite")
    )
    common.show([{"seconds": took, "val before": before, "val after": after}])
