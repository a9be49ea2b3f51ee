"""The paper's baselines, and inference over several views, as predictors like any model."""

from collections.abc import Sequence

import cv2
import numpy as np

from deeplab_egoarm.evaluation.scoring import Predictor

_DEPTH_GREY = 10  # EgoGesture stores depth as a picture in which what is far is near black


def skin(frame: np.ndarray) -> np.ndarray:
    """Mark skin by its colour (§6.1). The paper gives no thresholds; these are customary ones:
    hue from 340° to 40°, saturation from 0.2 to 0.7, value from 0.2."""
    hsv = cv2.cvtColor(frame, cv2.COLOR_RGB2HSV)
    return cv2.inRange(hsv, (0, 51, 51), (20, 179, 255)) | cv2.inRange(
        hsv, (170, 51, 51), (180, 179, 255)
    )


def depth(picture: np.ndarray) -> np.ndarray:
    """Mark what is near the camera (§6.3), given a depth picture in place of the frame."""
    return cv2.compare(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), _DEPTH_GREY, cv2.CMP_GT)


def averaged(predict: Predictor, scales: Sequence[float], flip: bool) -> Predictor:
    """Return a predictor that averages `predict` over scales and, with `flip`, mirror images."""
    if list(scales) == [1] and not flip:
        return predict

    def predict_views(frame: np.ndarray) -> np.ndarray:
        total, size = np.zeros(frame.shape[:2], np.float32), frame.shape[1::-1]
        for scale in scales:
            view = cv2.resize(frame, [max(1, round(side * scale)) for side in size])
            total += cv2.resize(predict(view), size)
            if flip:
                total += cv2.resize(cv2.flip(predict(cv2.flip(view, 1)), 1), size)
        return np.rint(total / (len(scales) * (1 + flip))).astype(np.uint8)

    return predict_views
