"""Pixel counts of one image, and the ratios of their sums (paper §5.2)."""

from typing import NamedTuple

import cv2
import numpy as np

from deeplab_egoarm.architecture import foreground_class
from deeplab_egoarm.media import masks

BOUNDARY_WIDTH = 0.005  # of the picture's diagonal: 4 px at 640×480


class Counts(NamedTuple):
    """Pixels of one image or many. Ignored pixels are in none of them."""

    hits: int
    false_alarms: int
    misses: int
    valid: int
    boundary_overlap: int
    boundary_union: int

    @property
    def iou(self) -> float:
        """NaN when neither the labels nor the prediction has an arm."""
        return ratio(self.hits, self.hits + self.false_alarms + self.misses)

    @property
    def miss_rate(self) -> float:
        return ratio(self.misses, self.hits + self.misses)

    @property
    def false_positive_area(self) -> float:
        return ratio(self.false_alarms, self.valid)

    @property
    def boundary_iou(self) -> float:
        """IoU of the two masks' inner rims (Cheng et al., 2021)."""
        return ratio(self.boundary_overlap, self.boundary_union)


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else float("nan")


def count(alpha: np.ndarray, mask: np.ndarray, num_classes: int = 2) -> Counts:
    """Compare an alpha, cut at 128, with labels of the same size."""
    valid = (mask != masks.IGNORE).view(np.uint8)
    truth = (mask == foreground_class(num_classes)).view(np.uint8)
    guess = masks.from_alpha(alpha) & valid
    hits = cv2.countNonZero(truth & guess)
    reach = max(1, round(BOUNDARY_WIDTH * float(np.hypot(*mask.shape))))
    square = np.ones((2 * reach + 1,) * 2, np.uint8)
    true_rim, rim = (m - (m & cv2.erode(m | (1 - valid), square)) for m in (truth, guess))
    return Counts(
        hits,
        cv2.countNonZero(guess) - hits,
        cv2.countNonZero(truth) - hits,
        cv2.countNonZero(valid),
        cv2.countNonZero(true_rim & rim),
        cv2.countNonZero(true_rim | rim),
    )
