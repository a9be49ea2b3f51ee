"""The shipped model on the test data, against each of its targets. Nothing here feeds back."""

import dataclasses
import functools

import cv2
import numpy as np

from benchmarks import common
from deeplab_egoarm import Segmenter, runs, startup
from deeplab_egoarm.datasets import catalogue
from deeplab_egoarm.datasets.sample import Sample
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.evaluation import scoring
from deeplab_egoarm.media import images

# CIELAB of skin from very light to very dark. Training recolours with gains in RGB instead.
TONES = [(75, 10, 14), (62, 13, 18), (48, 14, 20), (36, 12, 16), (25, 8, 9)]


def recoloured(sample: Sample, tone: tuple[int, int, int]) -> bytes:
    """Move the arm to `tone` in CIELAB, as lit by the frame's own exposure and colour cast."""
    image, mask = sample.read()
    lab, arm = cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), mask == 1
    if arm.any():
        scene, now = lab[~arm].mean(axis=0), np.median(lab[arm], axis=0)
        lab[..., 0] *= tone[0] * np.sqrt(scene[0] / 55) / max(now[0], 15)
        lab[..., 1:] += tone[1:] + 0.5 * scene[1:] - now[1:]
    painted = (255 * np.clip(cv2.cvtColor(lab, cv2.COLOR_Lab2RGB), 0, 1)).astype(np.uint8)
    return images.encode(images.blend(painted, cv2.blur(arm.astype(np.uint8) * 255, (3, 3)), image))


def opened(name: str):
    return catalogue.open_dataset(Spec.parse(f"{common.DATA}/{name}"))


segmenter, test = Segmenter(), opened("arms/test.csv")
scores, plain = scoring.score(segmenter, test), scoring.score(Segmenter(refine=False), test)
figures = {"mean IoU": scores.mean_iou()}
figures |= {f"IoU, {source}": part.pooled.iou for source, part in scores.by("source").items()}
figures |= {
    "IoU, long sleeves": scores.by("sleeve")["long"].pooled.iou,
    "mean IoU, plain upsampling": plain.mean_iou(),
    "boundary IoU": scores.pooled.boundary_iou,
    "boundary IoU, plain upsampling": plain.pooled.boundary_iou,
    "miss rate, skin_test": scoring.score(segmenter, opened("skin_test")).pooled.miss_rate,
    "marked, arm_free_test": scoring.score(
        segmenter, opened("arm_free_test?masks=empty")
    ).pooled.false_positive_area,
    "mean IoU, val": scoring.score(segmenter, opened("arms/val.csv")).mean_iou(),
}
bare = [sample for sample in test.samples if sample.attributes["sleeve"] != "long"]
for tone in TONES:
    samples = [dataclasses.replace(s, image=functools.partial(recoloured, s, tone)) for s in bare]
    figures[f"mean IoU, bare arms at L* {tone[0]}"] = scoring.score(
        segmenter, dataclasses.replace(test, samples=samples)
    ).mean_iou()

startup.tensorflow()
from deeplab_egoarm.models import predictor, weights_file  # noqa: E402

network = predictor.KerasPredictor(weights_file.load(runs.SHIPPED_WEIGHTS).network())
figures["mean IoU, float, plain upsampling"] = scoring.score(network, test).mean_iou()
common.show([{"figure": name, "%": 100 * value} for name, value in figures.items()])
