"""Our file inside MediaPipe's `ImageSegmenter`: does it give the masks that we get?"""

import sys
import tempfile

import numpy as np

from benchmarks import common
from deeplab_egoarm import Segmenter, runs

model, frames = sys.argv[1] if sys.argv[1:] else runs.SHIPPED_MODEL, common.frames(40, 480, 640)
with tempfile.TemporaryDirectory() as scratch:
    np.save(f"{scratch}/frames.npy", frames)
    common.command(*common.PEER, "masks", model, f"{scratch}/frames.npy", f"{scratch}/masks.npy")
    theirs = np.load(f"{scratch}/masks.npy") >= 0.5
ours = np.array(list(map(Segmenter(model, refine=False), frames))) >= 128
overlap = (ours & theirs).sum() / (ours | theirs).sum()
common.show([{"pixels alike, %": 100 * np.mean(ours == theirs), "IoU of the two": 100 * overlap}])
