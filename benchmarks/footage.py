"""Green-screen footage of any length, for the data stages."""

import itertools
from pathlib import Path

import numpy as np

from deeplab_egoarm.media import files, parallel
from deeplab_egoarm.synthesis import generated

CLIP_FRAMES = 100


def write(folder: Path, frames: int) -> None:
    """Write `frames` frames at 720×720, as copies of two generated clips and one shorter clip."""

    def film(job: tuple[int, int]) -> bytes:
        random, path = np.random.default_rng(job[0]), folder / f"person{job[0]}.mp4"
        generated.film(
            path,
            random,
            generated.Person.draw(random),
            generated.green_screen(random, 720, 720),
            job[1],
        )
        return path.read_bytes()

    whole, rest = divmod(frames, CLIP_FRAMES)
    clips = list(parallel.ordered_map(film, enumerate([CLIP_FRAMES] * 2 + [rest] * bool(rest))))
    for index, data in zip(range(2, whole), itertools.cycle(clips[:2])):
        files.write_bytes(folder / f"copy{index}.mp4", data)
