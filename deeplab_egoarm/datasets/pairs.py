"""Images paired with mask files: by a CSV, or by their names in two folders."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from deeplab_egoarm.datasets.sample import Dataset, Sample
from deeplab_egoarm.errors import require
from deeplab_egoarm.media import files, masks, tables

Pair = tuple[str, Path, Path | None, Mapping[str, str]]  # name, image, mask, attributes
MANIFEST = "manifest"


def from_pairs(
    name: str, pairs: Iterable[Pair], encoding: masks.Encoding | None, covers: str = "not stated"
) -> Dataset:
    """Make a dataset. With no `encoding`, the masks are surveyed to decide on one."""
    complete, problems = [], []
    for sample_name, image, mask, attributes in pairs:
        if not image.is_file():
            problems.append(f"{image} does not exist. Add it, or remove its row.")
        elif mask is None or not mask.is_file():
            where = f" at {mask}" if mask else " of the same name"
            problems.append(f"{image} has no mask{where}. Add one, or remove the image.")
        else:
            complete.append((sample_name, image, mask, attributes))
    encoding = encoding or masks.decide([mask for _, _, mask, _ in complete], problems)
    samples = [
        Sample(sample_name, image, functools.partial(encoding.read, mask), extra, mask_path=mask)
        for sample_name, image, mask, extra in complete
    ]
    return Dataset(name, samples, covers, encoding.description, problems)


def matched(
    image_folder: Path,
    mask_folder: Path,
    attributes: Callable[[str], Mapping[str, str]] = lambda name: {},
    labelled_only: bool = False,
) -> list[Pair]:
    """Pair files by relative path and stem. `labelled_only` passes over images with no mask."""
    found = files.by_stem(files.find(mask_folder, {*files.IMAGE_SUFFIXES, ""}), mask_folder)
    return [
        (name, image, found.get(name), attributes(name))
        for name, image in files.by_stem(files.find(image_folder), image_folder).items()
        if name in found or not labelled_only
    ]


def by_folder(name: str) -> dict[str, str]:
    """Attributes for sets with one subfolder for each video."""
    return {"group": name.rpartition("/")[0]} if "/" in name else {}


def from_folders(image_folder: Path, mask_folder: Path, encoding: masks.Encoding | None) -> Dataset:
    name = image_folder.resolve().parent.name
    return from_pairs(name, matched(image_folder, mask_folder, by_folder), encoding)


def from_csv(paths: Sequence[Path], encoding: masks.Encoding | None, name: str) -> Dataset:
    """Read CSVs with the columns `image` and `mask`, relative to the CSV, and any attributes."""
    pairs: list[Pair] = []
    for path in paths:
        for row in tables.read_rows(path, ("image", "mask")):
            image, mask = (row.pop(column).replace("\\", "/") for column in ("image", "mask"))
            pairs.append((image, path.parent / image, path.parent / mask, row))
    require(pairs, f"{paths[0]} has a header but no rows. Add a row for each image.")
    return from_pairs(name, sorted(pairs) if len(paths) > 1 else pairs, encoding)


def subfolder(root: Path, name: str) -> Path:
    """Return the folder in `root` called `name`, in upper or lower case."""
    return next((child for child in root.iterdir() if child.name.lower() == name), root / name)


def listed(listings: Iterable[Path]) -> dict[str, str]:
    """Map each stem in those text files that exist to the stem of its file, such as `train`."""
    return {
        name.removesuffix(".jpg"): listing.stem
        for listing in listings
        if listing.exists()
        for name in files.read_text(listing).split()
    }
