"""A picture with its labels, built up layer by layer."""

import dataclasses

import cv2
import numpy as np

from deeplab_egoarm.media import images


@dataclasses.dataclass
class Canvas:
    image: np.ndarray
    mask: np.ndarray

    def paste(self, colour: np.ndarray, alpha: np.ndarray, label: int) -> None:
        self.image = images.blend(colour, alpha, self.image)
        cv2.copyTo(np.full_like(alpha, label), alpha >> 7, self.mask)
