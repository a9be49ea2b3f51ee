"""`Segmenter` against MediaPipe's `ImageSegmenter`: a frame in, a full-size mask out."""

import json
import subprocess
import sys
import tempfile

import cv2
import numpy as np

from benchmarks import common
from deeplab_egoarm import Segmenter

SIZES = {"480p": (480, 640), "720×720": (720, 720), "1080p": (1080, 1920), "4K": (2160, 3840)}
FIRST_MASK = "import numpy, deeplab_egoarm as e; e.Segmenter()(numpy.zeros((720, 720, 3), 'uint8'))"

pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
with (
    subprocess.Popen([*common.PEER, "time", common.SELFIE], text=True, bufsize=1, **pipes) as peer,
    tempfile.NamedTemporaryFile(suffix=".npy") as shared,
):

    def theirs(kind: str) -> list[float]:
        print(kind, shared.name, file=peer.stdin)
        return json.loads(peer.stdout.readline())

    default, single, rows = Segmenter(), Segmenter(threads=1), []
    for name, size in SIZES.items():
        frames = common.frames(12 if name == "4K" else 40, *size)
        np.save(shared.name, frames)
        times = {"ours": [], "one thread": [], "MediaPipe": [], "its category mask": []}
        for _ in range(
            10 if name == "720×720" else 2
        ):  # in turns, so that both meet the same noise
            times["ours"] += common.each_ms(default, frames)[2:]
            times["MediaPipe"] += theirs("confidence")[2:]
            cv2.setNumThreads(1)
            times["one thread"] += common.each_ms(single, frames)[2:]
            cv2.setNumThreads(-1)
        times["its category mask"] += theirs("category")[2:]
        row = {key: np.median(values) for key, values in times.items()}
        rows.append(
            {"ms": name, **row}
            | {f"p99 {key}": np.percentile(times[key], 99) for key in ("ours", "MediaPipe")}
            | {f"× {key}": row["MediaPipe"] / row[key] for key in ("ours", "one thread")}
        )
    common.show(rows)

starts = {
    "ours": [sys.executable, "-c", FIRST_MASK],
    "MediaPipe": [*common.PEER, "first", common.SELFIE],
}
common.show(
    [
        {"start to first mask, s": k, "": min(common.command(*v) for _ in range(3))}
        for k, v in starts.items()
    ]
)

stream, frames, memory = default.stream(), common.frames(40, 720, 720), []
for index in range(10_000):
    stream(frames[index % 40])
    if index + 1 in (100, 10_000):
        memory.append({"frames": index + 1, "resident MB": common.resident_mb()})
common.show(memory)
