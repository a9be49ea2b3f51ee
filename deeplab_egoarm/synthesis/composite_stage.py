"""`composite`: cut-outs over backgrounds, as a dataset with a manifest (paper §3.3–3.4)."""

import dataclasses
import functools
import sys
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from deeplab_egoarm.datasets import pairs
from deeplab_egoarm.errors import require
from deeplab_egoarm.media import files, images, parallel, tables
from deeplab_egoarm.synthesis import keyed_set
from deeplab_egoarm.synthesis.keyed_set import Cutout
from deeplab_egoarm.synthesis.settings import CompositeSettings


@dataclasses.dataclass(frozen=True)
class _Job:
    name: str
    cutout: Cutout
    background: Path
    split: str


def run(settings: CompositeSettings) -> str:
    """Write images/, masks/ (0 and 255) and manifest.csv, and return a summary."""
    output, cutouts = settings.destination, keyed_set.read(settings.cutouts)
    backgrounds = _backgrounds(settings)
    jobs = output.shard.take(_plan(cutouts, backgrounds, settings))
    manifest, record = (
        f"{pairs.MANIFEST}{output.shard.suffix}.csv",
        f"composite{output.shard.suffix}.json",
    )
    owned = [manifest, record] + (["manifest.csv"] if output.shard.suffix else ["images", "masks"])

    @functools.lru_cache(maxsize=32)
    def scene(path: Path) -> np.ndarray:
        return images.cover(images.read_image(path), settings.size, settings.size)

    with output.staged(owned, settings.recipe(), [c.path for c in cutouts] + backgrounds) as work:

        def make(job: _Job) -> None:
            mask = work / "masks" / f"{job.name}.png"
            if not mask.exists():  # else done before a kill
                colour, alpha = _squared(images.read_rgba(job.cutout.path), settings.size)
                image = images.blend(colour, alpha, scene(job.background))
                images.write_image(work / "images" / f"{job.name}.jpg", image)
                images.write_mask(mask, alpha)

        # Jobs with one background run together, so that it is decoded once.
        made = parallel.ordered_map(make, sorted(jobs, key=lambda job: job.background))
        for _ in parallel.progress(made, "Compositing", len(jobs)):
            pass
        files.write_json(work / record, {"settings": settings.recipe()})
        rows = [_row(job, settings.backgrounds) for job in jobs]
        tables.write_rows(
            work / manifest, rows, ("image", "mask", "split", "clip", *keyed_set.ATTRIBUTES)
        )
    sizes = ", ".join(f"{sum(j.split == s for j in jobs)} {s}" for s in ("train", "val", "test"))
    return f"Wrote {len(jobs)} images to {output.folder}: {sizes}."


def _row(job: _Job, root: Path) -> dict[str, str]:
    background = job.background.relative_to(root) if root.is_dir() else Path(root.name)
    return dict(job.cutout.attributes) | {
        "image": f"images/{job.name}.jpg",
        "mask": f"masks/{job.name}.png",
        "split": job.split,
        "background": background.as_posix(),
    }


def _backgrounds(settings: CompositeSettings) -> list[Path]:
    def is_square(path: Path) -> bool:
        with images.opened(path) as picture:
            return picture.width == picture.height

    root = settings.backgrounds
    # In ADE20K as downloaded, the class masks lie beside the photographs.
    root = (
        root / "images" if (root / "annotations").is_dir() and (root / "images").is_dir() else root
    )
    paths = files.find(root, leave_out=settings.output)
    paths = [path for path in paths if is_square(path)] if settings.ade20k_rule else paths
    require(paths, f"{root} has no square picture. Add some, or drop --ade20k_rule.")
    return paths


def _plan(
    cutouts: Sequence[Cutout], backgrounds: list[Path], settings: CompositeSettings
) -> list[_Job]:
    random = np.random.default_rng(settings.seed)
    owners = [
        c.attributes.get("person", "").casefold() or f"/{c.attributes['clip']}" for c in cutouts
    ]
    people = sorted(set(owners))
    split_of = dict(zip(people, _splits(random, len(people), settings), strict=True))
    if len(people) == 1 and settings.val_share:
        print("Only one person or clip, so there is no validation split.", file=sys.stderr)
    dealt = list(zip(backgrounds, _splits(random, len(backgrounds), settings), strict=True))
    pools = {
        split: [path for path, owner in dealt if owner == split] or backgrounds
        for split in set(split_of.values())
    }
    jobs = []
    for cutout, owner in zip(cutouts, owners, strict=True):
        pool = pools[split_of[owner]]
        picks = random.choice(len(pool), settings.copies, replace=settings.copies > len(pool))
        for copy, pick in enumerate(picks):
            name = f"{cutout.name}-{copy}" if settings.copies > 1 else cutout.name
            jobs.append(_Job(name, cutout, pool[pick], split_of[owner]))
    return jobs


def _splits(random: np.random.Generator, count: int, settings: CompositeSettings) -> list[str]:
    """Deal `count` things to the splits. Training always gets one, then validation, then test."""
    dealt: list[str] = []
    for split, share in (("val", settings.val_share), ("test", settings.test_share)):
        wanted = max(1, round(share * count)) if share else 0
        dealt += [split] * min(wanted, count - 1 - len(dealt))
    return list(random.permutation(dealt + ["train"] * (count - len(dealt))).tolist())


def _squared(cutout: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return colour and alpha at size × size. A frame that is not square is cropped to the arms."""
    height, width = cutout.shape[:2]
    if (height, width) != (size, size):
        side, (x, y, w, h) = min(height, width), cv2.boundingRect(cv2.extractChannel(cutout, 3))
        left = int(np.clip(x + (w - side) // 2, 0, width - side))
        top = int(np.clip(y + (h - side) // 2, 0, height - side))
        cutout = images.cover(cutout[top : top + side, left : left + side], size, size)
    return cv2.cvtColor(cutout, cv2.COLOR_RGBA2RGB), cv2.extractChannel(cutout, 3)
