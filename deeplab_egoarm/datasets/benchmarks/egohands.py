"""EgoHands, whose masks are drawn from polygons: ?hands=own (the default) or ?hands=all."""

import functools
from pathlib import Path

import cv2
import numpy as np
import scipy.io

from deeplab_egoarm.datasets.sample import Dataset, Sample
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.media import files, images, masks

LANDMARK = "_LABELLED_SAMPLES/*/polygons.mat"
LAYOUT = (
    "  _LABELLED_SAMPLES/CARDS_COURTYARD_B_T/frame_0011.jpg\n"
    "  _LABELLED_SAMPLES/CARDS_COURTYARD_B_T/polygons.mat"
)
SOURCE = "http://vision.soic.indiana.edu/projects/egohands/"
_HANDS = {
    "own": (("myleft", "myright"), "the wearer's hands, to the wrist"),
    "all": (("myleft", "myright", "yourleft", "yourright"), "both people's hands, to the wrist"),
}


def _draw(image: Path, polygons: list[np.ndarray]) -> np.ndarray:
    with images.opened(image) as picture:
        mask = np.zeros(picture.size[::-1], np.uint8)
    for polygon in polygons:
        if polygon.size:  # MATLAB counts pixels from 1
            cv2.fillPoly(mask, [np.rint(16 * (polygon - 1.0)).astype(np.int32)], masks.ARM, shift=4)
    return mask


def read(root: Path, spec: Spec) -> Dataset:
    whose = spec.options.get("hands", "own")
    require(whose in _HANDS, f"{spec.path}: hands is {whose!r}; use own or all.")
    (fields, covers), samples = _HANDS[whose], []
    for table in sorted(root.glob(LANDMARK)):
        video, frames = table.parent.name, files.find(table.parent, {".jpg"})
        try:
            entries = [
                [e[field] for field in fields] for e in scipy.io.loadmat(table)["polygons"][0]
            ]
            activity, place, wearer, _ = video.split("_")
        except (OSError, ValueError, KeyError, IndexError, scipy.io.matlab.MatReadError) as error:
            raise InputError(
                f"{table} is damaged or renamed ({error}). Unpack it again."
            ) from error
        require(
            len(entries) == len(frames),
            f"{table} labels {len(entries)} frames in order, but {len(frames)} are beside it.",
        )
        attributes = {"group": video, "person": wearer, "activity": activity, "place": place}
        samples += [
            Sample(
                f"{video}/{frame.stem}", frame, functools.partial(_draw, frame, hands), attributes
            )
            for frame, hands in zip(frames, entries, strict=True)
        ]
    return Dataset("EgoHands", samples, covers)
