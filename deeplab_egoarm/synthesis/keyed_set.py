"""The folder that `key` writes, read back as a list of cut-outs."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

from deeplab_egoarm.errors import require
from deeplab_egoarm.media import tables

LISTING = "frames"
KEPT = "kept"
ATTRIBUTES_FILE = "attributes.csv"
ROOM_POSE = "empty room"  # a clip with this pose is a background, and is not keyed
# The paper's Table II.
ATTRIBUTES = ("person", "gender", "pose", "scenario", "outfit", "sleeve", "ethnicity")


@dataclasses.dataclass(frozen=True)
class Cutout:
    """An RGBA picture of arms, with the clip it came from and that clip's attributes."""

    name: str
    path: Path
    attributes: Mapping[str, str]


def is_keyed(folder: Path) -> bool:
    return folder.is_dir() and bool(tables.shard_files(folder, LISTING, ".csv"))


def read(folder: Path) -> list[Cutout]:
    """Return the kept frames by name. Deleting a cut-out after review leaves it out."""
    require(is_keyed(folder), f"{folder} has no {LISTING}.csv. Give the output of `egoarm key`.")
    cutouts = []
    for listing in tables.shard_files(folder, LISTING, ".csv"):
        for row in tables.read_rows(listing, ("name", "clip", "status")):
            name, status = row.pop("name"), row.pop("status")
            path = folder / "cutouts" / f"{name}.png"
            if status == KEPT and path.exists():
                cutouts.append(Cutout(name, path, {k: v for k, v in row.items() if k != "reason"}))
    require(cutouts, f"{folder} has no cut-outs left. Key some footage into it.")
    return sorted(cutouts, key=lambda cutout: cutout.name)
