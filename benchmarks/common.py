"""What the benchmarks share: real frames, clocks, and the MediaPipe process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deeplab_egoarm.media import files, images, sheets

DATA = Path(os.environ.get("EGOARM_SHARED", "../shared")).resolve() / "data"
SELFIE = DATA / "peers/selfie_segmentation.tflite"
PEER = ["build/mediapipe/bin/python", str(Path(__file__).with_name("mediapipe_peer.py"))]


def frames(count: int, height: int, width: int) -> list[np.ndarray]:
    """Real head-camera frames at a size."""
    paths = sheets.spread(files.find(DATA / "arms/unlabelled"), count)
    return [images.cover(images.read_image(path), height, width) for path in paths]


def each_ms(function: Callable[[Any], object], items: Iterable[Any]) -> list[float]:
    times = []
    for item in items:
        start = time.perf_counter()
        function(item)
        times.append(1000 * (time.perf_counter() - start))
    return times


def seconds(function: Callable[[], object]) -> float:
    return each_ms(lambda _: function(), [None])[0] / 1000


def command(*words: object) -> float:
    """Return the seconds that a whole command takes."""
    return seconds(lambda: subprocess.run(list(map(str, words)), check=True, capture_output=True))


def verb(name: str, **flags: object) -> list[str]:
    return [sys.executable, "-m", "deeplab_egoarm", name, *(f"--{k}={v}" for k, v in flags.items())]


def resident_mb(pid: int | str = "self") -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def show(rows: Sequence[dict[str, Any]]) -> None:
    print(pd.DataFrame(rows).round(2).to_string(index=False, na_rep=""), end="\n\n", flush=True)
