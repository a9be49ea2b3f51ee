"""Pictures of predictions."""

import numpy as np

from deeplab_egoarm.media import masks

LEGEND = "green: arm found; red: marked in error; blue: missed; grey: not labelled"
# Indexed by 2·truth + prediction, then one for ignored pixels.
_COLOURS = np.array(
    [(0, 0, 0), (255, 40, 40), (40, 90, 255), (40, 220, 90), (128, 128, 128)], np.uint8
)


def errors(image: np.ndarray, mask: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Return `image` tinted as `LEGEND` says."""
    guess = masks.from_alpha(alpha)
    kind = np.where(mask == masks.IGNORE, 4, 2 * (mask == masks.ARM) + guess)
    return np.where(kind[..., None] > 0, image // 2 + _COLOURS[kind] // 2, image)
